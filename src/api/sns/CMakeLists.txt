sluice_library(sns sluice_aws)
