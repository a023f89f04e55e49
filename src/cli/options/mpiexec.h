// mpiexec's arguments, in MPICH's and Open MPI's spellings: options and programs, with colons between the programs.
#ifndef SMPI3_CLI_OPTIONS_MPIEXEC_H
#define SMPI3_CLI_OPTIONS_MPIEXEC_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
  char *ranks; // as it was typed, or NULL
  char **command;
} MpiexecProgram;

// Returns the programs, of which there is at least one. Options for the whole job are added to `options` as
// `smpi3 run` spells them, or refused if that is NULL. It ends the process on an error.
//
// It sets the variables that are for all programs, and a lone program's variables and directory. One of several gets
// its own from `env`, in front of its command.
GArray *mpiexec_read(char **words, GStrvBuilder *options);

// The word that would be the program after these options. NULL if there is none, or an option is not one of mpiexec's.
const char *mpiexec_program_after_options(char **words, bool *has_ranks);

// Prints the process's name, the subject and the reason, and exits as for a wrong command line.
_Noreturn void mpiexec_refuse(const char *subject, const char *reason);

#endif
