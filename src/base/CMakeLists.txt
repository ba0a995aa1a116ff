sluice_library(base absl::any_invocable absl::strings absl::time fmt::fmt spdlog::spdlog OpenSSL::Crypto Threads::Threads)
