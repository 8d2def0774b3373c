from insight_cli.main import run

run()
