sluice_library(crypto sluice_base OpenSSL::Crypto ${sodium})
