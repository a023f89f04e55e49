// Spawns copies of itself, and joins over a socket, for test_dynamic.py. The first argument names the scene.
#include "members.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>

static int rank;
static char *program;

static int remote_size(MPI_Comm comm) {
  int size;
  MPI_Comm_remote_size(comm, &size);
  return size;
}

// A child tells its parents its rank, world size, command number, argument and directory.
static void report_to(MPI_Comm parent, const char *argument) {
  char line[512], name[MPI_MAX_OBJECT_NAME], *directory = getcwd(NULL, 0);
  int size, *appnum, found;
  MPI_Comm_get_name(parent, name, &found);
  EXPECT(strcmp(name, "MPI_COMM_PARENT") == 0);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
  snprintf(line, sizeof line, "%d of %d, command %d, %d parents, [%s] in %s", rank, size, *appnum, remote_size(parent),
           argument, strrchr(directory, '/') + 1);
  MPI_Send(line, sizeof line, MPI_CHAR, 0, 0, parent);
}

static void print_reports(MPI_Comm children) {
  char line[512];
  for (int i = 0; rank == 0 && i < remote_size(children); i++) {
    MPI_Recv(line, sizeof line, MPI_CHAR, i, 0, children, MPI_STATUS_IGNORE);
    puts(line);
  }
}

// Both sides merge, with the parents first, and add up their failures.
static void part_from(MPI_Comm other, int is_child) {
  MPI_Comm all;
  int position;
  MPI_Intercomm_merge(other, is_child, &all);
  MPI_Comm_rank(all, &position);
  EXPECT(position == rank + (is_child ? remote_size(other) : 0));
  MPI_Allreduce(MPI_IN_PLACE, &case_failures, 1, MPI_INT, MPI_SUM, all);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&other);
}

static void spawn_one(const char *command, char *argument) {
  MPI_Comm children;
  MPI_Comm_spawn(command, (char *[]){argument, NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                 MPI_ERRCODES_IGNORE);
  print_reports(children);
  part_from(children, 0);
}

// The child ends as soon as it has its parent's message, and without disconnecting.
static int leave_early(MPI_Comm parent) {
  MPI_Comm child;
  int message[16] = {0};
  if (parent != MPI_COMM_NULL) {
    MPI_Recv(message, 16, MPI_INT, 0, 0, parent, MPI_STATUS_IGNORE);
    return MPI_Finalize();
  }
  MPI_Comm_spawn(program, (char *[]){"early", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &child, MPI_ERRCODES_IGNORE);
  MPI_Send(message, 16, MPI_INT, 0, 0, child);
  return finish();
}

// Only the root, rank 1, gives the commands. The second is found by `path`, and runs in `wdir`.
static void spawn_two(void) {
  MPI_Comm children;
  MPI_Info infos[2] = {MPI_INFO_NULL};
  int codes[3] = {-1, -1, -1};
  char *directory = strdup(program), *slash = strrchr(directory, '/');
  *slash = '\0';
  MPI_Info_create(&infos[1]);
  MPI_Info_set(infos[1], "wdir", "inner");
  MPI_Info_set(infos[1], "path", directory);
  if (rank == 1)
    MPI_Comm_spawn_multiple(2, (char *[]){program, slash + 1}, (char **[]){(char *[]){"a b", NULL}, (char *[]){NULL}},
                            (int[]){2, 1}, infos, 1, MPI_COMM_WORLD, &children, codes);
  else
    MPI_Comm_spawn_multiple(-1, NULL, NULL, NULL, NULL, 1, MPI_COMM_WORLD, &children, codes);
  EXPECT(codes[0] == MPI_SUCCESS && codes[1] == MPI_SUCCESS && codes[2] == MPI_SUCCESS);
  print_reports(children);
  part_from(children, 0);
}

static void spawn_missing(void) {
  MPI_Comm children;
  int codes[2] = {0};
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  EXPECT_ERROR(MPI_ERR_SPAWN,
               MPI_Comm_spawn("./absent", MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, codes));
  EXPECT(children == MPI_COMM_NULL && class_of(codes[0]) == MPI_ERR_SPAWN && class_of(codes[1]) == MPI_ERR_SPAWN);
}

// The barrier comes after `connect`, so that `accept` does not block.
static int link_two_ranks(void) {
  struct sockaddr_un address = {AF_UNIX, "socket"};
  int own = socket(AF_UNIX, SOCK_STREAM, 0);
  if (rank == 0) EXPECT(bind(own, (struct sockaddr *)&address, sizeof address) == 0 && listen(own, 1) == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) EXPECT(connect(own, (struct sockaddr *)&address, sizeof address) == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  return rank == 0 ? accept(own, NULL, NULL) : own;
}

static void expect_node_is_loopback(void) {
  char name[MPI_MAX_PROCESSOR_NAME];
  struct addrinfo *found = NULL;
  MPI_Get_processor_name(name, &(int){0});
  const struct hostent *host = gethostbyname(name);
  EXPECT(host != NULL && ((struct in_addr *)host->h_addr_list[0])->s_addr == htonl(INADDR_LOOPBACK));
  getaddrinfo(name, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found);
  EXPECT(found != NULL && ((struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr == htonl(INADDR_LOOPBACK));
}

static void join(void) {
  MPI_Comm inter;
  char byte;
  int descriptor = link_two_ranks();
  expect_node_is_loopback();
  sleep(300 * rank);
  MPI_Comm_join(descriptor, &inter);
  EXPECT_PEERS(inter, 1 - rank);
  EXPECT(recv(descriptor, &byte, 1, MSG_DONTWAIT) == -1);
  MPI_Comm_disconnect(&inter);

  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  EXPECT_ERROR(MPI_ERR_ARG, MPI_Comm_join(-1, &inter));
  if (rank == 0) EXPECT(write(descriptor, "this is not MPI", 16) == 16);
  if (rank == 1) EXPECT_ERROR(MPI_ERR_OTHER, MPI_Comm_join(descriptor, &inter));
}

int main(int argc, char **argv) {
  MPI_Comm parent;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_get_parent(&parent);
  program = argv[0];
  const char *scene = argc > 1 ? argv[1] : "";
  if (strcmp(scene, "early") == 0) return leave_early(parent);
  if (strcmp(scene, "family") == 0) spawn_one(program, "child");
  if (strcmp(scene, "child") == 0) spawn_one(program, "grandchild");
  for (int turn = 0; strcmp(scene, "in-turn") == 0 && turn < 4; turn++) {
    spawn_one(program, "one of several");
    usleep(1000);
  }
  if (strcmp(scene, "other") == 0) spawn_one(argv[2], NULL);
  if (strcmp(scene, "two") == 0) spawn_two();
  if (strcmp(scene, "missing") == 0) spawn_missing();
  if (strcmp(scene, "join") == 0) join();
  if (parent == MPI_COMM_NULL) return finish();

  report_to(parent, scene);
  part_from(parent, 1);
  MPI_Comm_dup(MPI_COMM_WORLD, &parent);
  MPI_Comm_get_parent(&parent);
  MPI_Finalize();
  return parent != MPI_COMM_NULL;
}
