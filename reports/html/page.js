"use strict";
// The filter box, and the list of all cases. Text enters the page only through textContent.
{
  const PAGE = 200;
  const filter = document.getElementById("filter");
  const table = document.querySelector("#all table");
  const more = document.querySelector("#all button");
  const cases = JSON.parse(document.getElementById("cases").textContent).map(
    ([tone, status, title, seconds, reason]) =>
      ({ tone, status, title, seconds, reason, text: `${status} ${title} ${reason}`.toLowerCase() }));
  const items = [...document.querySelectorAll(".item")].map(
    (element) => ({ element, text: element.textContent.toLowerCase() }));
  let matching = [];

  const showMore = () => {
    for (const entry of matching.slice(table.rows.length, table.rows.length + PAGE)) {
      const row = table.insertRow();
      for (const text of [entry.status, entry.title, `${entry.seconds.toFixed(3)} s`, entry.reason]) {
        row.insertCell().textContent = text;
      }
      row.cells[0].className = entry.tone;
    }
    more.hidden = table.rows.length === matching.length;
    document.getElementById("shown").textContent = `Showing ${table.rows.length} of ${matching.length}`;
  };

  const applyFilter = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matches = ({ text }) => words.every((word) => text.includes(word));
    for (const item of items) {
      item.element.hidden = !matches(item);
    }
    for (const section of document.querySelectorAll("section")) {
      section.hidden = !!section.querySelector(".item") && !section.querySelector(".item:not([hidden])");
    }
    matching = cases.filter(matches);
    table.replaceChildren();
    showMore();
  };

  // A link can carry a filter: report.html#filter=cache
  filter.value = new URLSearchParams(location.hash.slice(1)).get("filter") ?? "";
  filter.parentElement.hidden = false;
  filter.addEventListener("input", applyFilter);
  more.addEventListener("click", showMore);
  applyFilter();
}
