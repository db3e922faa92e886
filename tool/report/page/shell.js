"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);

// Strings among the children become text, never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const baseName = (path) => (path ?? "").slice((path ?? "").lastIndexOf("/") + 1);
const formatCount = (count) => count.toLocaleString("en");
const formatPlace = ({file, line}) => (file && line ? `${file}:${line}` : file ?? "");

