#pragma once

#include <csignal>
#include <string>
#include <thread>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/log_driver.h"
#include "store/postgres/database.h"

namespace sluice {

// One PostgreSQL for the whole test program, started when a test first asks for it.
class OwnPostgres {
 public:
  // Gives its connection string.
  static std::string empty_database() {
    static OwnPostgres server;
    postgres::Database(server.url_, 1, Seconds{60}).run("DROP SCHEMA IF EXISTS sluice CASCADE");
    return server.url_;
  }

 private:
  OwnPostgres() {
    std::vector<std::string> words{RUN_POSTGRES, directory_.path(), "-F", "--log_min_messages=panic"};
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    require(posix_spawn(&process_, RUN_POSTGRES, nullptr, nullptr, arguments.data(), environ) == 0);
    while (!answers()) {
      require(waitpid(process_, nullptr, WNOHANG) == 0);
      std::this_thread::sleep_for(Millis{20});
    }
  }

  ~OwnPostgres() {
    kill(process_, SIGQUIT);
    waitpid(process_, nullptr, 0);
  }

  [[nodiscard]] bool answers() const {
    try {
      return postgres::Database(url_, 1, Seconds{60}).run("SELECT").size() == 1;
    } catch (const StoreError&) {
      return false;
    }
  }

  TemporaryDirectory directory_;
  std::string url_ = "postgresql://sluice@/postgres?port=5432&host=" + directory_.path();
  pid_t process_ = 0;
};

// Has commits wait for a standby that never comes, from a moment after it is made until it is destroyed.
class AbsentStandby {
 public:
  explicit AbsentStandby(const std::string& url) : admin_(url) { alter("SET synchronous_standby_names = 'absent'"); }
  ~AbsentStandby() { alter("RESET synchronous_standby_names"); }

 private:
  void alter(const std::string& change) {
    const postgres::Deadline deadline = std::chrono::steady_clock::now() + Seconds{60};
    admin_.run("ALTER SYSTEM " + change, {}, deadline);
    admin_.run("SELECT pg_reload_conf()", {}, deadline);
  }

  postgres::Connection admin_;
};

}  // namespace sluice
