"""The same as `spotting infer`. Try --help."""

from spotting.cli.main import run

if __name__ == "__main__":
    run("infer")
