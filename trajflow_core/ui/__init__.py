"""The pieces that the app's pages lay out. No other part of the package imports Streamlit.

Every page opens with `page`, which yields the user's `choices` from their `workspace`. `memory` keeps what
they enter, `uploads` and `downloads` take and give files, and `map` draws `layers`. `controls` words the
API's advice for the app. The other modules are named for the page that they serve.
"""
