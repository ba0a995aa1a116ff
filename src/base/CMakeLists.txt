sluice_library(base absl::any_invocable absl::strings absl::time Boost::json fmt::fmt spdlog::spdlog OpenSSL::Crypto ${sodium} Threads::Threads)
