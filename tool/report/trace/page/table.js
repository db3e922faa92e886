// The table. Only the rows in view exist as elements.

const table = (() => {
  const ROW = 24, SPARE_ROWS = 8, MAX_HEIGHT = 8e6; // browsers limit an element's height
  const frame = byId("table"), body = byId("rows");
  const columns = [
    {title: "Start, ms", key: "start_ns", format: (ns) => (ns / 1e6).toFixed(3)},
    {title: "Wall", key: "duration_ns", format: formatTime, descending: true},
    {title: "Self", key: "self_ns", format: formatTime, descending: true, bar: true},
    {title: "Faults", key: "page_faults", format: formatCount, descending: true},
    {title: "Thread", key: "thread"},
    {title: "Kind", key: "kind"},
    {title: "Name", key: "name", code: true},
    {title: "Source and variables", key: "source", code: true},
    {title: "Module", key: "library", code: true},
  ];
  let sorted = columns[2], descending = true, rows = [], longest = 1;

  function byModule(shown) {
    const groups = new Map();
    for (const event of shown) {
      const {kind, module, library, start_ns} = event, key = `${kind} ${module}`;
      if (!groups.has(key))
        groups.set(key, {kind, library, start_ns, source: module, self_ns: 0, count: 0, isGroup: true});
      const group = groups.get(key);
      group.count++;
      group.self_ns += event.self_ns;
      if (event.page_faults !== null) group.page_faults = (group.page_faults ?? 0) + event.page_faults;
    }
    for (const group of groups.values())
      group.name = `${formatCount(group.count)} ${group.count === 1 ? "event" : "events"}`;
    return [...groups.values()];
  }

  function cellOf(row, column) {
    const value = row[column.key] ?? "";
    const text = value === "" ? "" : (column.format ?? String)(value);
    const cell = element("span", {role: "cell", className: column.code ? "code" : ""}, text);
    if (column.code) cell.title = text;
    if (column.key === "kind") cell.prepend(swatch(row.kind));
    if (column.key === "name" && !row.isGroup && row.outcome !== "done")
      cell.prepend(element("b", {className: "bad"}, `${row.outcome} `));
    if (column.bar)
      cell.style.background = `linear-gradient(var(--${row.kind}) 0 0) left bottom 2px / ` +
                              `${100 * value / longest}% 3px no-repeat`;
    return cell;
  }

  function open(row) {
    if (!row.isGroup) {
      choose(row, {reveal: false});
      return;
    }
    byId("by-module").checked = false;
    byId("search").value = row.source;
    byId("kind").value = row.kind;
    refilter();
  }

  // How far the rows move for each pixel of scrolling.
  const pace = () => Math.max(1, (rows.length * ROW - frame.clientHeight) / (MAX_HEIGHT - frame.clientHeight));

  function draw() {
    const top = frame.scrollTop * pace(), first = Math.max(0, Math.floor(top / ROW) - SPARE_ROWS);
    const visible = rows.slice(first, first + Math.ceil(frame.clientHeight / ROW) + 2 * SPARE_ROWS);
    body.replaceChildren(...visible.map((row, offset) => element("div", {
      role: "row",
      className: row === chosen ? "row chosen" : "row",
      style: `top: ${(first + offset) * ROW - top + frame.scrollTop}px`,
      onclick: () => open(row),
    }, ...columns.map((column) => cellOf(row, column)))));
  }

  function sort() {
    const {key} = sorted, sign = descending ? -1 : 1;
    rows.sort((one, other) => {
      const left = one[key] ?? -1, right = other[key] ?? -1;
      return sign * ((left > right) - (left < right)) || one.start_ns - other.start_ns;
    });
    for (const column of columns)
      column.button.ariaSort = column !== sorted ? "none" : descending ? "descending" : "ascending";
    body.style.height = `${Math.min(MAX_HEIGHT, rows.length * ROW)}px`;
    frame.scrollTop = 0;
    draw();
  }

  function refilter() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const kind = byId("kind").value, process = byId("process").value;
    for (const event of events)
      event.matches = (!kind || event.kind === kind) && (!process || event.process === +process) &&
                      words.every((word) => event.words.includes(word));
    const shown = events.filter((event) => event.matches);
    const time = shown.reduce((sum, event) => sum + event.self_ns, 0);
    byId("count").textContent =
      `${formatCount(shown.length)} of ${formatCount(events.length)} events, ${formatTime(time)} of self time`;
    rows = byId("by-module").checked ? byModule(shown) : shown;
    longest = rows.reduce((most, row) => Math.max(most, row.self_ns), 1);
    sort();
    timeline.redraw();
  }

  function reveal(row) {
    const index = rows.indexOf(row);
    if (index >= 0) frame.scrollTop = (index * ROW - frame.clientHeight / 2 + ROW) / pace();
  }

  for (const column of columns) {
    column.button = element("button", {role: "columnheader", onclick() {
      descending = column === sorted ? !descending : Boolean(column.descending);
      sorted = column;
      sort();
    }}, column.title);
    byId("head").append(column.button);
  }
  frame.onkeydown = (press) => {
    const step = {ArrowDown: 1, ArrowUp: -1}[press.key], next = step && rows[rows.indexOf(chosen) + step];
    if (!next || next.isGroup) return;
    press.preventDefault();
    reveal(next);
    open(next);
  };
  frame.onscroll = draw;
  addEventListener("resize", draw);
  return {draw, refilter, reveal};
})();
