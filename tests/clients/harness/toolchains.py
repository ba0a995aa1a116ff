"""Builds and installs the clients of tests/slow."""

import os
import shutil
import subprocess

from harness.sdk import run_client
from harness.server import ROOT


def conda_packages(*packages):
    """Installs packages from conda-forge, each given as name=version, and gives the directory that holds them."""
    prefix = ROOT / "build/slow" / "+".join(packages).replace("=", "-")
    install = 'source scripts/lib/packages.sh && install_conda_packages "$0" "$@"'
    subprocess.run(["bash", "-ec", install, prefix, *packages], cwd=ROOT, check=True)
    return prefix


def go_test_program(module, scratch):
    go = conda_packages("go-nocgo=1.26") / "bin/go"  # Debian 12's is too old for these modules.
    environment = {name: value for name, value in os.environ.items() if name != "GOROOT"} | {"CGO_ENABLED": "0"}
    subprocess.run([go, "test", "-c", "-o", scratch / "tour"], cwd=module, env=environment, check=True)
    return scratch / "tour"


def run_java(server, project, main_class, scratch):
    """Compiles the sources in `project` against the dependencies of its pom.xml, runs them, and gives the output."""
    resolve = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"
    listing = scratch / "class-path"
    subprocess.run(["mvn", "--batch-mode", "--quiet", resolve, f"-Dmdep.outputFile={listing}"], cwd=project, check=True)
    class_path = ["--class-path", f"{scratch}:{listing.read_text()}"]
    subprocess.run(["javac", "-parameters", "-d", scratch, *class_path, *project.glob("*.java")], check=True)
    trust = []
    if server.certificate:
        store = ["-keystore", scratch / "trusted", "-storepass", "changeit"]
        subprocess.run(["keytool", "-importcert", "-noprompt", "-file", server.certificate, *store], check=True)
        trust = [f"-Djavax.net.ssl.trustStore={store[1]}", f"-Djavax.net.ssl.trustStorePassword={store[3]}"]
    return run_client(server, "java", *trust, *class_path, main_class)


def opentofu(server, configuration, scratch):
    """Gives a function that runs `tofu` on a copy of `configuration`, whose variable "endpoint" is the server."""
    prefix = conda_packages("opentofu=1.11.5", "terraform-provider-aws=6.46.0")
    shutil.copy(configuration, scratch)

    def tofu(*arguments):
        variables = {"TF_VAR_endpoint": server.url, "TF_INPUT": "0", "TF_CLI_ARGS": "-no-color"}
        return run_client(server, prefix / "bin/tofu", *arguments, cwd=scratch, **variables)

    tofu("init", f"-plugin-dir={prefix / 'plugins'}")
    return tofu
