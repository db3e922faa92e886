const ROW = 20, USERS_END = 300, VARIABLES_START = 520, MAX_USES = 1500;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// A column of labels, each made when it is first asked for.
function column(graph, x, anchor) {
  const rows = new Map();
  return (key, ...label) => {
    if (!rows.has(key)) {
      const row = {y: (rows.size + 0.5) * ROW, paths: []};
      const text = shape("text", {x, y: row.y, "text-anchor": anchor}, ...label);
      const light = (on) => row.paths.forEach((path) => path.classList.toggle("lit", on));
      text.onmouseenter = () => light(true);
      text.onmouseleave = () => light(false);
      graph.append(text);
      rows.set(key, row);
    }
    return rows.get(key);
  };
}

function drawGraph(filter) {
  const matching = report.uses
    .filter((use) => `${use.user} ${use.owner} ${use.variable}`.toLowerCase().includes(filter))
    .sort((one, other) => other.faulty - one.faulty);
  const graph = byId("graph");
  graph.replaceChildren();
  const userRow = column(graph, USERS_END - 8, "end");
  const variableRow = column(graph, VARIABLES_START + 8, "start");
  const middle = (USERS_END + VARIABLES_START) / 2;
  let height = 0;
  for (const use of matching.slice(0, MAX_USES)) {
    const from = userRow(use.user, use.user);
    const to = variableRow(`${use.owner} ${use.variable}`, use.variable,
                           shape("tspan", {dx: 10}, use.owner));
    const path = shape("path", {
      class: use.faulty ? "faulty" : "",
      d: `M${USERS_END} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${VARIABLES_START} ${to.y}`,
    });
    from.paths.push(path);
    to.paths.push(path);
    graph.append(path);
    height = Math.max(height, from.y, to.y);
  }
  graph.setAttribute("height", height + ROW);
  byId("graph-note").textContent = matching.length > MAX_USES
    ? `The first ${formatCount(MAX_USES)} of ${formatCount(matching.length)} uses.`
    : matching.length ? "A red line is a finding." : "No such use was seen.";
}
