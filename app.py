"""Open the GAGAN page: python app.py [--port N]"""

from gagan.cli import main
from gagan.cli.app import app

if __name__ == "__main__":
    main(app)
