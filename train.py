"""The same as `spotting train`. Try --help."""

from spotting.cli.main import run

if __name__ == "__main__":
    run("train")
