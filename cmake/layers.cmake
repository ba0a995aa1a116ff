# The layers of src/, highest first. A folder may include only folders on later lines, so those on one line do not use
# each other. cli/ also links the load generator, which lives with the benchmarks.
set(sluice_layers
    "cli"
    "server"
    "api/admin api/oci api/sns api/sqs"
    "api/aws"
    "api/common"
    "auth backup cluster"
    "broker"
    "shard"
    "catalog"
    "engine store"
    "model"
    "schema"
    "http"
    "net"
    "async crypto telemetry"
    "base")

# Only server/ may include these.
set(sluice_front_ends api/admin api/oci api/sns api/sqs)
