import { byId, element } from "./dom.js";

const KEYWORDS = `SELECT DISTINCT FROM WHERE GROUP HAVING ORDER LIMIT OFFSET JOIN LEFT RIGHT INNER ARRAY USING UNION WITH BETWEEN
  INTERVAL CASE WHEN THEN ELSE OVER PARTITION SETTINGS FORMAT DESCRIBE EXPLAIN ANALYZE SHOW TABLES DATABASES CREATE ENGINE`;
const SHOWN = 8;
const LINE_HEIGHT = 20;
const editor = byId("editor");
const list = byId("completions");
const words = new Set(KEYWORDS.split(/\s+/));
let offered = [];
let chosen = 0;

export const quoteName = (name) => (/^[A-Za-z_]\w*$/.test(name) ? name : `\`${name.replace(/[`\\]/g, "\\$&")}\``);
export const learnNames = (names) => names.forEach((name) => words.add(quoteName(name)));
export const statement = () => editor.value.slice(editor.selectionStart, editor.selectionEnd).trim() || editor.value;

export function insert(text, replaced = 0) {
  editor.setRangeText(text, editor.selectionStart - replaced, editor.selectionEnd, "end");
  editor.focus();
  offer([]);
}

const currentLine = () => editor.value.slice(0, editor.selectionStart).split("\n").at(-1);
const currentWord = () => currentLine().slice(-100).match(/\w*$/)[0];

function offer(candidates, selected = 0) {
  [offered, chosen] = [candidates, selected];
  list.hidden = !offered.length;
  list.replaceChildren(...offered.map((word, i) => element("li", {
    role: "option",
    ariaSelected: String(i === chosen),
    onmousedown: (event) => (event.preventDefault(), insert(word, currentWord().length)),
  }, word)));
  const line = editor.value.slice(0, editor.selectionStart).split("\n").length;
  list.style.top = `${line * LINE_HEIGHT + 12 - editor.scrollTop}px`;
  list.style.left = `calc(${currentLine().length - currentWord().length}ch - ${editor.scrollLeft}px)`;
}

export function startEditor(run) {
  editor.oninput = () => {
    const typed = currentWord();
    const matches = [...words].filter((word) => typed.length > 1 && word !== typed && word.toLowerCase().startsWith(typed.toLowerCase()));
    offer(matches.sort((a, b) => a.length - b.length || a.localeCompare(b)).slice(0, SHOWN));
  };
  editor.onblur = editor.onclick = () => offer([]);
  editor.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: offered.length - 1 }[event.key];
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) (offer([]), run());
    else if (offered.length && event.key === "Tab") insert(offered[chosen], currentWord().length);
    else if (offered.length && step !== undefined) offer(offered, (chosen + step) % offered.length);
    else return offer([]);
    event.preventDefault();
  };
}
