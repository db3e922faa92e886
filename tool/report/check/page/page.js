// Text with `names` in it.
const prose = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
const faint = (text) => element("span", {className: "faint code"}, ` ${text}`);

function describeFrame(frame) {
  const place = frame.line ? formatPlace(frame)
                           : `${baseName(frame.module)}+0x${frame.offset.toString(16)}`;
  return element("li", {className: "code"}, frame.function ?? "", faint(place));
}

function describeNote(note) {
  const heading = [...prose(note.text), faint(formatPlace(note))];
  return note.stack.length === 0 ? element("p", {}, ...heading)
    : element("details", {open: note.stack.length <= 6}, element("summary", {}, ...heading),
              element("ol", {start: 0}, ...note.stack.map(describeFrame)));
}

function describeFinding(finding, accepted) {
  const paragraph = (label, ...text) => element("p", {}, element("b", {}, `${label} `), ...text);
  return element("article", {className: accepted ? "accepted" : ""},
    element("h3", {}, element("span", {className: "kind"}, finding.kind), ...prose(finding.summary)),
    paragraph("Defined in", element("code", {}, formatPlace(finding) || finding.module)),
    ...(report.processes > 1 ? [paragraph("Seen in", element("code", {}, finding.command))] : []),
    ...finding.notes.map(describeNote),
    paragraph("Why", ...prose(finding.why)),
    paragraph("Fix", ...prose(finding.fix)));
}

const count = report.findings.length;
const isPartial = report.unexamined.length > 0 || report.modules.some((module) => module.partial);
byId("command").textContent = `onset check: ${report.command}`;
byId("verdict").append(
  element("b", {className: count ? "bad" : "good"},
          count ? `${formatCount(count)} finding${count === 1 ? "" : "s"}`
                : `No findings${isPartial ? " in what was examined" : ""}`),
  report.accepted.length ? `, and ${formatCount(report.accepted.length)} that the baseline accepts` : "");
for (const finding of report.findings) byId("findings").append(describeFinding(finding, false));
for (const finding of report.accepted) byId("findings").append(describeFinding(finding, true));

for (const gap of report.unexamined)
  byId("coverage").append(element("li", {className: "warning"}, gap));
for (const module of report.modules) {
  const partial = module.partial ? `In part: ${module.partial}.` : "";
  byId("coverage").append(element("li", {}, element("code", {}, module.path),
    faint(module.variables ? `${formatCount(module.variables)} watched at start-up ` : ""),
    element("span", {className: "warning"}, partial)));
}

byId("filter").oninput = (event) => drawGraph(event.target.value.toLowerCase());
drawGraph("");
