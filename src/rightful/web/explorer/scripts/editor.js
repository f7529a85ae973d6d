// Comforts for the Query page, which works without them: line numbers that follow the typing, and the caret at a mistake.

const form = document.querySelector("form.editor");
const editor = form.elements.text;
const numbers = form.querySelector(".line-numbers");
const LEAST_ROWS = 6;
const MOST_ROWS = 5001;

/** Give the editor a row and a number for each line, and one to spare, so that the two scroll as one. */
function numberLines() {
  const rows = Math.min(Math.max(editor.value.split("\n").length + 1, LEAST_ROWS), MOST_ROWS);
  editor.rows = rows;
  while (numbers.children.length > rows) numbers.lastElementChild.remove();
  for (let number = numbers.children.length + 1; number <= rows; number++) {
    numbers.appendChild(document.createElement("span")).textContent = number;
  }
}

/** Put the caret at the place that the server names. Its columns count characters, and not UTF-16's units. */
function goToMistake() {
  const lines = editor.value.split("\n").slice(0, Number(editor.dataset.line));
  const lastLine = [...lines.pop()].slice(0, Number(editor.dataset.column) - 1).join("");
  const position = [...lines, lastLine].join("\n").length;
  editor.focus({ preventScroll: true });
  editor.setSelectionRange(position, position);
  numbers.querySelector(".wrong")?.scrollIntoView({ block: "nearest" });
}

/** The answer to a form cannot be gone back to. So keep a text that no address can hold in the browser's history. */
function keepLongQuery() {
  if (document.getElementById("too-long")) {
    history.replaceState({ text: editor.value }, "", "/query");
  } else if (history.state?.text && !editor.value) {
    editor.value = history.state.text;
  }
}

editor.addEventListener("input", () => {
  numbers.querySelector(".wrong")?.classList.remove("wrong");
  numberLines();
});
window.addEventListener("pageshow", numberLines); // The browser may have put back what was typed.
keepLongQuery();
numberLines();
if (editor.dataset.line) goToMistake();
