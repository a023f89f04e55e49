/* Programs for the recorder, on one or two ranks of a real MPI. The first argument names one. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int rank, size, other, out[64], in[64];

/* Arguments whose values differ between the binary interfaces, and those that do not count. */
static void arguments(void) {
  MPI_Request requests[3];
  MPI_Datatype block;
  MPI_Group first, second;
  MPI_Comm ring;
  MPI_Win window;
  MPI_File file;
  MPI_Isend(out, 1, MPI_INT, other, 1, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, 2, MPI_INT, other, 2, MPI_COMM_WORLD, &requests[1]);
  MPI_Irecv(in, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[2]);
  MPI_Recv(in + 2, 2, MPI_INT, other, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  MPI_Irecv(in, 1, MPI_INT, 0, 4, MPI_COMM_SELF, &requests[0]);
  MPI_Ssend(out, 1, MPI_INT, 0, 4, MPI_COMM_SELF);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  MPI_Send(out, 1, MPI_LONG_DOUBLE, MPI_PROC_NULL, 3, MPI_COMM_SELF);
  MPI_Gatherv(rank == 0 ? MPI_IN_PLACE : out, 3, MPI_INT, in, rank == 0 ? (int[]){3, 3} : NULL, (int[]){0, 3}, MPI_INT,
              0, MPI_COMM_WORLD);
  MPI_Type_create_subarray(2, (int[]){4, 4}, (int[]){2, 2}, (int[]){0, 1}, MPI_ORDER_FORTRAN, MPI_INT, &block);
  MPI_Type_commit(&block);
  MPI_Comm_group(MPI_COMM_WORLD, &first);
  MPI_Comm_group(MPI_COMM_WORLD, &second);
  MPI_Group_free(&second);
  MPI_Group_range_incl(first, 1, (int[][3]){{0, 1, 1}}, &second);
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &other, MPI_UNWEIGHTED, 1, &other, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                 &ring);
  MPI_Neighbor_alltoallw(out, (int[]){1}, (MPI_Aint[]){8}, &block, in, (int[]){4}, (MPI_Aint[]){0},
                         (MPI_Datatype[]){MPI_INT}, ring);
  MPI_Win_create(in, sizeof in, 4, MPI_INFO_NULL, ring, &window);
  MPI_Win_lock(MPI_LOCK_SHARED, other, MPI_MODE_NOCHECK, window);
  MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, out, 1, MPI_INT, other, 5, 1, MPI_INT, MPI_NO_OP, window);
  MPI_Win_unlock(other, window);
  MPI_Win_free(&window);
  MPI_File_open(ring, "a #file", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_seek(file, 1LL << 33, MPI_SEEK_SET);
  MPI_File_close(&file);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Send(out, 1, MPI_INT, size, 0, MPI_COMM_WORLD);
  MPI_Sendrecv(out, 2, MPI_INT, other, 0, in, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Rank 0 waits in a call, and then in a polling loop, while rank 1 sleeps. It prints what its own clock says. */
static void times(void) {
  MPI_Request request;
  double began = MPI_Wtime();
  if (rank == 1) usleep(300000);
  MPI_Barrier(MPI_COMM_WORLD);
  double met = MPI_Wtime();
  if (rank == 1) {
    usleep(100000);
    MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return;
  }
  int done = 0;
  long polls = 0;
  for (MPI_Irecv(in, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request); !done; polls++)
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  printf("%f %f %ld\n", met - began, MPI_Wtime() - began, polls);
}

static void grid(void) {
  MPI_Comm line;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (int[]){0}, 1, &line);
  MPI_Comm_rank(line, &rank);
  MPI_Sendrecv(out, 1, MPI_INT, 1 - rank, 0, in, 1, MPI_INT, 1 - rank, 0, line, MPI_STATUS_IGNORE);
}

static void step(int tag) {
  usleep(2000);
  MPI_Sendrecv(out, 1, MPI_INT, other, tag, in, 1, MPI_INT, other, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void killed(void) {
  for (int each = 0; each < 5; each++) step(each);
  if (rank == 1) raise(SIGKILL);
  step(6);
}

static void killed_late(void) {
  for (int turn = 0; turn < 10000; turn++) {
    MPI_Request wild;
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 3, MPI_COMM_SELF, &wild);
    MPI_Send(out, 1, MPI_INT, 0, 3, MPI_COMM_SELF);
    MPI_Wait(&wild, MPI_STATUS_IGNORE);
    for (int tag = 0; tag < 3; tag++)
      MPI_Sendrecv(out, 1, MPI_INT, 0, tag, in, 1, MPI_INT, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
  raise(SIGKILL);
}

static void endless(void) {
  for (;;) step(0);
}

/* What is made or begun on one side of a switch is used or ended on the other. */
static void paused(void) {
  MPI_Comm copy;
  MPI_Request before, during;
  MPI_Pcontrol(0);
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  step(1);
  MPI_Ibarrier(MPI_COMM_WORLD, &before);
  MPI_Pcontrol(1);
  MPI_Wait(&before, MPI_STATUS_IGNORE);
  step(2);
  MPI_Ibarrier(copy, &during);
  MPI_Pcontrol(0);
  MPI_Wait(&during, MPI_STATUS_IGNORE);
  step(3);
}

static void marked(void) {
  MPI_Pcontrol(0);
  step(1);
  for (int turn = 0; turn < 3; turn++) {
    MPI_Pcontrol(3);
    step(2);
  }
  MPI_Pcontrol(0);
  step(3);
}

/* It works for 50 ms of processor time. */
static void busy(void) {
  for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;) continue;
  MPI_Barrier(MPI_COMM_WORLD);
}

/* The wildcard's line lies far back in the file when it matches. It prints by how many KiB the memory has grown. */
static void many(void) {
  struct rusage before, after;
  MPI_Request wild, each;
  MPI_Irecv(in + 1, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &wild);
  getrusage(RUSAGE_SELF, &before);
  for (int turn = 0; turn < 100000; turn++) {
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, turn % 1000, MPI_COMM_WORLD, &each);
    MPI_Wait(&each, MPI_STATUS_IGNORE);
  }
  getrusage(RUSAGE_SELF, &after);
  MPI_Send(out, 1, MPI_INT, 0, 7, MPI_COMM_SELF);
  MPI_Wait(&wild, MPI_STATUS_IGNORE);
  printf("%ld\n", after.ru_maxrss - before.ru_maxrss);
}

static void *send_to_nobody(void *tag) {
  for (int turn = 0; turn < 5000; turn++) {
    MPI_Request request;
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, *(int *)tag, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  return NULL;
}

static void threads(void) {
  pthread_t helper;
  pthread_create(&helper, NULL, send_to_nobody, &(int){1});
  send_to_nobody(&(int){2});
  pthread_join(helper, NULL);
  if (fork() == 0) exit(MPI_Wtick() < 0);
  wait(NULL);
}

#ifdef OPEN_MPI
/* As mpi4py looks for functions that Open MPI 4 and 5 lack. */
int MPI_Send_c(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm) __attribute__((weak));

static void weak(void) { puts(MPI_Send_c != NULL ? "found" : "lacking"); }
#endif

#ifdef MPICH
static int do_nothing(void) { return MPI_SUCCESS; }

/* An extension, which a trace cannot hold. */
static void extension(void) {
  MPI_Request request;
  MPIX_Grequest_class class;
  void *callback = do_nothing;
  MPIX_Grequest_class_create(callback, callback, callback, callback, callback, &class);
  MPIX_Grequest_class_allocate(class, NULL, &request);
  MPI_Grequest_complete(request);
}
#endif

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*play)(void);
  } scenes[] = {
      {"arguments", arguments},
      {"times", times},
      {"grid", grid},
      {"killed", killed},
      {"endless", endless},
      {"paused", paused},
      {"many", many},
      {"threads", threads},
      {"marked", marked},
      {"busy", busy},
      {"killed_late", killed_late},
#ifdef MPICH
      {"extension", extension},
#endif
#ifdef OPEN_MPI
      {"weak", weak},
#endif
  };
  int provided;
  MPI_Init_thread(&argc, &argv, strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  other = size - 1 - rank;
  for (size_t index = 0; index < sizeof scenes / sizeof *scenes; index++)
    if (strcmp(scenes[index].name, argv[1]) == 0) scenes[index].play();
  MPI_Finalize();
  return EXIT_SUCCESS;
}
