"""The dashboard's navigation. Start it with `corrviz app`."""

import streamlit as st
from starlette.middleware import Middleware

from corrviz.dashboard.shared import access, frame, origins

# Section -> (script in pages/, title, Material icon). The first page is the home page.
PAGES = {
    "Find": [
        ("data", "Data", "table"),
        ("encoding", "Encoding", "rule"),
        ("search", "Search", "account_tree"),
        ("findings", "Findings", "lightbulb"),
        ("export", "Export", "download"),
    ],
    "Explore": [
        ("spectrum", "Spectrum", "equalizer"),
        ("scaling", "Scaling", "trending_up"),
        ("learn", "Learn", "model_training"),
        ("lesson", "Lesson", "school"),
        ("fourier_lab", "Fourier lab", "science"),
    ],
}


def main() -> None:
    st.set_page_config(
        page_title="corrviz", page_icon="🔎", layout="wide", initial_sidebar_state=220
    )
    sections = {
        section: [
            st.Page(f"pages/{script}.py", title=title, icon=f":material/{icon}:")
            for script, title, icon in pages
        ]
        for section, pages in PAGES.items()
    }
    page = st.navigation(sections, expanded=True)
    frame.show(page.run, is_handed_out=page.url_path == "lesson")


GUARDS = [Middleware(origins.same_origin_only), Middleware(access.key_for_cookie)]
# With a plain script, Streamlit would serve pages/ by itself when a page's address is the first
# request, and skip this file.
app = st.App(main, lifespan=frame.lifespan, middleware=GUARDS)

if __name__ == "__main__":
    main()
