"""The systems that Sluice is compared with. Each function installs one if need be, and says how to start it."""

import argparse
import dataclasses
import subprocess
from collections.abc import Callable
from pathlib import Path

from servers import HOST, ROOT, System, free_port, sluice

PEERS = ROOT / "build/peers"
FAUXQS = "fauxqs@1.9.2"  # The last that runs on Node 20.
RABBITMQ = "rabbitmq-server=4.2.5"


def install(function: str, *arguments: object) -> None:
    script = 'source scripts/lib/packages.sh && "$@"'
    subprocess.run(["bash", "-c", script, "-", function, *map(str, arguments)], cwd=ROOT, check=True, stdout=2)


def redis(name: str, *flags: str) -> System:
    install("install_packages", "redis-server")
    command = ["redis-server", "--bind", HOST, "--save", "", *flags]
    return System(name, "redis", lambda data, port: [*command, "--port", str(port), "--dir", str(data)])


def beanstalkd() -> System:
    install("install_packages", "beanstalkd")
    command = ["beanstalkd", "-l", HOST, "-f0"]
    return System("beanstalkd", "beanstalk", lambda data, port: [*command, "-p", str(port), "-b", str(data)])


def rabbitmq() -> System:
    prefix = PEERS / "rabbitmq"
    install("install_conda_packages", prefix, RABBITMQ)

    def command(data: Path, port: int) -> list[str]:
        (data / "rabbitmq.conf").write_text(
            f"listeners.tcp.default = {HOST}:{port}\ndistribution.listener.interface = {HOST}\nlog.file = false\n"
        )
        settings = {
            "PATH": f"{prefix}/bin:{prefix}/lib/rabbitmq/sbin:/usr/bin:/bin",
            "HOME": data,
            "ERL_EPMD_ADDRESS": HOST,
            "ERL_EPMD_PORT": free_port(),
            "RABBITMQ_DIST_PORT": free_port(),
            "RABBITMQ_NODENAME": "bench@localhost",
            "RABBITMQ_CONFIG_FILE": data / "rabbitmq.conf",
            "RABBITMQ_ENABLED_PLUGINS_FILE": data / "no-plugins",
            "RABBITMQ_MNESIA_BASE": data,
            "RABBITMQ_LOG_BASE": data,
        }
        # Erlang would otherwise start its port mapper as a daemon, which outlives the benchmark.
        return ["env", *(f"{name}={value}" for name, value in settings.items()), "sh", "-c", "epmd & rabbitmq-server"]

    return System("RabbitMQ quorum queue", "amqp", command, warmup_seconds=3)


def fauxqs() -> System:
    application = PEERS / "node_modules/fauxqs/dist/app.js"
    if not application.exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", PEERS, FAUXQS], check=True)
    # Its own command listens on every address.
    script = """const [, application, host, port] = process.argv;
        (await import(application)).buildApp({logger: false}).listen({host, port: Number(port)})"""
    command = ["node", "--input-type=module", "--eval", script, str(application), HOST]
    return System("fauxqs, in memory", "http", lambda _, port: [*command, str(port)], warmup_seconds=3)


def elasticmq() -> System:
    class_path = PEERS / "elasticmq"
    if not class_path.exists():
        resolve = [
            "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath",
            f"-Dmdep.outputFile={class_path}",
        ]
        subprocess.run(["mvn", "--batch-mode", "--quiet", *resolve], cwd=ROOT / "bench/elasticmq", check=True, stdout=2)
    java = [
        "java",
        "--class-path",
        class_path.read_text(),
        f"-Drest-sqs.bind-hostname={HOST}",
        "-Drest-stats.enabled=false",
    ]
    return System(
        "ElasticMQ, in memory",
        "http",
        lambda _, port: [*java, f"-Drest-sqs.bind-port={port}", "org.elasticmq.server.Main"],
        warmup_seconds=40,
    )


def ceiling(batch: int, body_bytes: int) -> System:
    subprocess.run([ROOT / "scripts/build", "release", "--target", "ceiling"], check=True)
    program = str(ROOT / "build/release/ceiling")
    return System(
        "A server that does nothing", "http", lambda _, port: [program, f"{HOST}:{port}", str(batch), str(body_bytes)]
    )


SYSTEMS: dict[str, Callable[[argparse.Namespace, int], System]] = {
    "redis": lambda *_: redis("Redis Streams", "--appendonly", "yes", "--appendfsync", "always"),
    "sluice": lambda options, _: sluice(options.binary),
    "one-thread": lambda options, _: dataclasses.replace(
        sluice(options.binary, "--threads=1"), name="Sluice, --threads 1"
    ),
    "rabbitmq": lambda *_: rabbitmq(),
    "beanstalkd": lambda *_: beanstalkd(),
    "fauxqs": lambda *_: fauxqs(),
    "elasticmq": lambda *_: elasticmq(),
    "redis-memory": lambda *_: redis("Redis Streams, in memory"),
    "ceiling": lambda options, batch: ceiling(batch, options.body_bytes),
}
