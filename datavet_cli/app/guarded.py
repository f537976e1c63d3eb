"""The application that Streamlit serves: the page, behind its guard."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from datavet_cli.app.access import Guard, page_token

app = st.App(Path(__file__).with_name("page.py"), middleware=[Middleware(Guard, token=page_token())])
