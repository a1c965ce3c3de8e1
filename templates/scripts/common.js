"use strict";
// The scripts add hover, zoom, sorting, choices and a download. The page is complete without them.

const byId = (id) => document.getElementById(id);
const MINUS = "\u2212";

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function unpack(id) {
  const text = atob(byId(id).content.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}
