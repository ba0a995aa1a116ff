sluice_library(sqs sluice_aws)
