"""A browser without script or style: it follows links and sends forms over plain HTTP."""

from html.parser import HTMLParser

HOME = "/console/w/default"


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.response, self.status, self.path = response, response.status_code, response.url.path
        self.elements, self.forms, self._texts = [], [], []
        self.feed(response.text)
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.elements.append((tag, attributes))
        if tag == "form":
            self.forms.append((attributes.get("action", ""), {}))
        elif tag == "input" and (
            "checked" in attributes or attributes.get("type") not in ("radio", "checkbox")
        ):
            self.forms[-1][1][attributes["name"]] = attributes.get("value", "")

    def handle_data(self, text):
        self._texts.append(text)

    @property
    def links(self):
        return [each["href"].partition("#")[0] for tag, each in self.elements if tag == "a"]

    @property
    def actions(self):
        """The names of those that the page offers, as a link or as a button."""
        targets = [*self.links, *(action for action, _ in self.forms)]
        return {each.partition("/do/")[2].partition("?")[0] for each in targets if "/do/" in each}

    def form(self, ending):
        return next((action, values) for action, values in self.forms if action.endswith(ending))

    def squares(self):
        """The calendar's, by their words."""
        return {
            each["title"]: each
            for _, each in self.elements
            if each.get("class", "").startswith("square") and "title" in each
        }


class Visitor:
    def __init__(self, http):
        self.http = http

    def get(self, path, **options):
        return Page(self.http.get(path, follow_redirects=True, **options))

    def post(self, path, values, **options):
        return Page(self.http.post(path, data=values, follow_redirects=True, **options))

    def send(self, page, ending, **typed):
        action, values = page.form(ending)
        return self.post(action, values | typed)

    def sign_in(self, token):
        return self.send(self.get("/console/sign-in"), "/sign-in", token=token)

    def act(self, page, action, /, **typed):
        """Press the page's button for the action, or follow its link and fill in the form."""
        if not any(target.endswith(f"/do/{action}") for target, _ in page.forms):
            page = self.get(next(link for link in page.links if f"/do/{action}" in link))
        return self.send(page, f"/do/{action}", **typed)

    def crawl(self, start, most=300):
        """One page of each kind that can be reached, leaving out the endless paging of calendars."""
        pages, kinds, waiting = [], set(), [start]
        while waiting:
            link = waiting.pop(0)
            path, _, query = link.partition("?")
            kind = path, frozenset(pair.partition("=")[0] for pair in query.split("&"))
            if link and kind not in kinds and "start" not in kind[1] and path.startswith(start):
                kinds.add(kind)
                pages.append(self.get(link))
                waiting += pages[-1].links
                assert len(pages) < most
        return pages
