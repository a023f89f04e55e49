// Plain threads that wait for each other in each way. The tests hold the arithmetic.
#include "work.h"

#include <smpi3/hints.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <functional>
#include <future>
#include <semaphore.h>
#include <shared_mutex>
#include <thread>
#include <vector>

static void together(int count, const std::function<void(int)> &body) {
  std::vector<std::thread> threads;
  for (int index = 0; index < count; index++) threads.emplace_back(body, index);
  for (std::thread &thread : threads) thread.join();
}

static void joined() {
  together(4, [](int index) { work(8 - 2 * index); });
}

// 24 ms of work, on as many threads as there seem to be processors.
static void all_cores() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  int count = std::min((int)std::thread::hardware_concurrency(), CPU_COUNT(&allowed));
  together(count, [=](int) { work(24.0 / count); });
}

// The key is younger than the first thread.
static void destructors() {
  pthread_key_t key;
  together(1, [](int) {});
  pthread_key_create(&key, [](void *) { work(4); });
  together(2, [&](int) {
    work(2);
    pthread_setspecific(key, &key);
  });
}

static void sleeper() {
  together(2, [](int index) { usleep(100000 * (index + 1)); });
}

static void stated() {
  together(8, [](int) { smpi3_compute(0.5); });
}

// Each moves 1 GB, and would take 10 ms alone.
static void streams() {
  together(4, [](int) { smpi3_work(0.01, 1e9); });
}

static void barrier() {
  pthread_barrier_t all;
  pthread_barrier_init(&all, nullptr, 4);
  together(4, [&](int index) {
    for (int turn = 0; turn < 4; turn++) {
      work(index == turn ? 2 : 0.5);
      pthread_barrier_wait(&all);
    }
  });
}

static void mutex() {
  std::mutex lock;
  together(4, [&](int) {
    work(2);
    std::lock_guard<std::mutex> guard(lock);
    work(1.5);
  });
}

static void readers() {
  std::shared_mutex lock;
  together(4, [&](int index) {
    if (index > 0) {
      std::shared_lock<std::shared_mutex> guard(lock);
      work(4);
      return;
    }
    work(1);
    std::lock_guard<std::shared_mutex> guard(lock);
    work(2);
  });
}

static timespec in_milliseconds(long milliseconds) {
  timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  time.tv_nsec += milliseconds * 1000000;
  return {time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

// Rank 1's message comes after 10 ms, and so before the deadline. But its first thread stops the host for longer.
static void relay_in_time(const std::function<int(const timespec *)> &wait, const std::function<void()> &wake) {
  if (rank == 1) {
    usleep(10000);
    timespec delay = {0, 40000000};
    syscall(SYS_nanosleep, &delay, nullptr);
    MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return;
  }
  timespec deadline = in_milliseconds(20);
  std::thread receiver([&] {
    MPI_Recv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    wake();
  });
  if (wait(&deadline) != 0) usleep(100000);
  receiver.join();
}

static void posted_in_time() {
  sem_t posted;
  sem_init(&posted, 0, 0);
  relay_in_time([&](const timespec *deadline) { return sem_timedwait(&posted, deadline); }, [&] { sem_post(&posted); });
}

static void notified_in_time() {
  std::mutex lock;
  pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
  bool has_come = false;
  relay_in_time(
      [&](const timespec *deadline) {
        std::lock_guard<std::mutex> guard(lock);
        int error = 0;
        while (!has_come && error == 0) error = pthread_cond_timedwait(&changed, lock.native_handle(), deadline);
        return error;
      },
      [&] {
        std::lock_guard<std::mutex> guard(lock);
        has_come = true;
        pthread_cond_signal(&changed);
      });
}

// A time-out comes at its deadline, whether the other thread is behind on the host or far ahead.
static void time_out_beside(void (*other)(), double work_afterwards) {
  sem_t never;
  sem_init(&never, 0, 0);
  timespec deadline = in_milliseconds(10);
  std::thread sibling(other);
  sem_timedwait(&never, &deadline);
  smpi3_compute(work_afterwards / 1000);
  sibling.join();
}

static void timed_out() {
  time_out_beside([] { together(3, [](int) { work(12); }); }, 10);
  time_out_beside([] { smpi3_compute(0.03); }, 30);
}

// Four threads make short calls, at times that fall unevenly between each other's.
static void chatter() {
  together(4, [](int) {
    for (int turn = 0; turn < 100; turn++) {
      work(0.1);
      MPI_Send(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    }
  });
}

// A helper that probes and sleeps cuts the first thread's work into slices.
static void progress() {
  std::atomic<bool> is_over{false};
  std::thread helper([&] {
    for (int found; !is_over; usleep(100)) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  });
  work(10);
  MPI_Barrier(MPI_COMM_WORLD);
  is_over = true;
  helper.join();
}

static void pipeline() {
  sem_t made;
  sem_init(&made, 0, 0);
  together(2, [&](int index) {
    for (int item = 0; item < 8; item++) {
      if (index == 1) sem_wait(&made);
      work(index == 0 ? 1 : 0.5);
      if (index == 0) sem_post(&made);
    }
  });
}

static void futures() {
  std::vector<std::future<void>> results;
  for (int index = 0; index < 4; index++) results.push_back(std::async(std::launch::async, work, 2 * (index + 1)));
  for (std::future<void> &result : results) result.get();
}

// Its threads outlive the scenes.
class Pool {
  std::mutex lock;
  std::condition_variable changed;
  std::deque<std::packaged_task<void()>> queue;

  [[noreturn]] void serve() {
    for (;;) {
      std::unique_lock<std::mutex> guard(lock);
      changed.wait(guard, [&] { return !queue.empty(); });
      std::packaged_task<void()> job = std::move(queue.front());
      queue.pop_front();
      guard.unlock();
      job();
    }
  }

public:
  Pool() {
    for (int index = 0; index < 4; index++) std::thread([this] { serve(); }).detach();
  }

  std::future<void> submit(double milliseconds) {
    std::lock_guard<std::mutex> guard(lock);
    queue.emplace_back([=] { work(milliseconds); });
    changed.notify_one();
    return queue.back().get_future();
  }
};

static void pool() {
  static Pool *workers = new Pool;
  for (int batch = 0; batch < 4; batch++) {
    std::vector<std::future<void>> results;
    for (int job = 0; job < 9; job++) results.push_back(workers->submit(job < 8 ? 0.5 : 1));
    for (std::future<void> &result : results) result.get();
  }
}

// A helper that wakes often must not move the clock.
static void heartbeat() {
  std::atomic<bool> is_over{false};
  std::thread helper([&] {
    while (!is_over) usleep(500);
  });
  together(1, [](int) { work(20); });
  is_over = true;
  helper.join();
}

static void stop_sleeper(void (*stop)(pthread_t thread)) {
  std::thread helper([] { sleep(100); });
  work(10);
  stop(helper.native_handle());
  helper.join();
}

static void cancelled() {
  stop_sleeper([](pthread_t thread) { pthread_cancel(thread); });
}

static void signalled() {
  signal(SIGUSR1, [](int) {});
  stop_sleeper([](pthread_t thread) { pthread_kill(thread, SIGUSR1); });
}

// The helper's sleeps pass no faster than the host's while the first thread waits for a child.
static void paced() {
  std::atomic<bool> is_over{false};
  std::thread helper([&] {
    while (!is_over) usleep(2000000);
  });
  if (system("sleep 0.05") != 0) perror("sleep");
  is_over = true;
  helper.join();
}

static void yielding() {
  std::atomic<bool> is_done{false};
  together(2, [&](int index) {
    while (index == 0 && !is_done) std::this_thread::yield();
    work(50);
    is_done = true;
  });
}

static void through_pipe() {
  int ends[2];
  char byte = 0;
  if (pipe(ends) != 0) return;
  std::thread([&] {
    work(20);
    if (write(ends[1], "", 1) != 1) perror("write");
  }).detach();
  if (read(ends[0], &byte, 1) != 1) perror("read");
}

// Each of rank 0's threads computes, and then has its own echo from rank 1.
static void echoes() {
  together(4, [](int index) {
    for (int turn = 0; turn < 4; turn++) {
      if (rank == 0) work(0.5 * (index + 1));
      if (rank == 0) MPI_Send(nullptr, 0, MPI_INT, 1, index, MPI_COMM_WORLD);
      MPI_Recv(nullptr, 0, MPI_INT, 1 - rank, index, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == 1) work(0.5);
      if (rank == 1) MPI_Send(nullptr, 0, MPI_INT, 0, index, MPI_COMM_WORLD);
    }
  });
}

// One thread spins on a flag while its sibling is in MPI_Recv, four times on each rank.
static void spinner() {
  const int turns = 4;
  std::atomic<int> arrived{0};
  if (rank == 0) MPI_Send(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  std::thread sender([&] {
    for (int turn = 1; turn <= turns; turn++) {
      while (arrived < turn) continue;
      if (rank == 1 || turn < turns) MPI_Send(nullptr, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    }
  });
  for (int turn = 1; turn <= turns; turn++) {
    MPI_Recv(nullptr, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    smpi3_compute(0.05);
    arrived = turn;
  }
  sender.join();
}

int main(int, char **argv) {
  begin(argv);
  PLAY(joined), PLAY(all_cores), PLAY(sleeper), PLAY(stated), PLAY(streams), PLAY(barrier), PLAY(mutex), PLAY(pipeline),
      PLAY(futures), PLAY(pool), PLAY(destructors), PLAY(readers), PLAY(posted_in_time), PLAY(notified_in_time),
      PLAY(timed_out), PLAY(chatter), PLAY(progress);
  PLAY(heartbeat), PLAY(cancelled), PLAY(signalled), PLAY(paced), PLAY(yielding), PLAY(through_pipe), PLAY(echoes),
      PLAY(spinner);
  return MPI_Finalize();
}
