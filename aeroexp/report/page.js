// The page reads well without this. It adds the dialog: a number's runs, or a figure at full size.
const dialog = document.querySelector("dialog");
// MLflow shows an artifact in a sandbox, where a page can neither download nor follow links.
const sandboxed = self !== top && self.origin === "null";
const PATIENCE_MS = 5000;

// Children that are strings become text, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function show(title, ...content) {
  dialog.querySelector("h3").textContent = title;
  dialog.querySelector("div").replaceChildren(...content);
  if (!dialog.open) dialog.showModal();
}

function toCopy(value, rows) {
  const onfocus = (event) => event.target.select();
  return element("textarea", { value, rows, cols: 90, readOnly: true, onfocus });
}

function showFigure(image) {
  const file = image.dataset.file;
  const download = `${report.name}-${file.split("/").pop()}`;
  const save = element("a", { href: image.src, download }, "PNG");
  save.dataset.file = file;
  show(image.alt, element("p", {}, save), element("img", { src: image.src, alt: image.alt }));
}

function showFile(link) {
  const [kind, base64] = link.href.split(",");
  const where = "This preview cannot save files. To download it, choose it in MLflow's list of artifacts.";
  const content = [element("p", {}, where)];
  if (kind.startsWith("data:text/")) {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    content.push(element("p", {}, "Or copy it here:"), toCopy(new TextDecoder().decode(bytes), 14));
  }
  show(link.dataset.file, ...content);
}

function inMlflow(address, ids) {
  const experiments = [...new Set(ids.map((id) => report.mlflow.experiments[id]))];
  if (ids.length === 1) return `${address}/#/experiments/${experiments[0]}/runs/${ids[0]}`;
  const filter = `attributes.run_id IN (${ids.map((id) => `'${id}'`).join(", ")})`;
  const query = `workflowType=machine_learning&searchFilter=${encodeURIComponent(filter)}`;
  if (experiments.length === 1) return `${address}/#/experiments/${experiments[0]}/runs?${query}`;
  const several = encodeURIComponent(JSON.stringify(experiments));
  return `${address}/#/compare-experiments/s?experiments=${several}&${query}`;
}

function servesTheRuns(address) {
  return new Promise((resolve) => {
    const { witness } = report.mlflow;
    const uncached = `${witness}${witness.includes("?") ? "&" : "?"}at=${Date.now()}`;
    const outcomes = { onload: () => resolve(true), onerror: () => resolve(false) };
    Object.assign(new Image(), outcomes, { src: `${address}/${uncached}` });
    setTimeout(resolve, PATIENCE_MS, false);
  });
}

function runList(ids, address) {
  const items = ids.map((id) => {
    const name = document.getElementById(`run-${id}`).cells[1].textContent;
    const link = address && element("a", { href: inMlflow(address, [id]), target: "_blank" }, name);
    return element("li", {}, link || name, " ", element("code", { className: "minor" }, id));
  });
  return element("ul", {}, ...items);
}

function addressForm(ids) {
  const field = element("input", { type: "url", value: report.mlflow.address, required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    if (/^https?:\/\//.test(field.value)) {
      report.mlflow.address = field.value.split("#")[0].replace(/\/+$/, "");
    }
    showRuns(ids);
  };
  const label = element("label", {}, "MLflow's address: ", field);
  return element("form", { onsubmit }, label, " ", element("button", {}, "Look again"));
}

// A link to MLflow is offered only once a server has shown that it has these runs, so that a report
// that was sent elsewhere has no dead link. Nothing is asked of any server before a click.
async function showRuns(ids) {
  const title = ids.length === 1 ? "The run behind this" : `The ${ids.length} runs behind this`;
  const status = element("div", { role: "status" });
  const list = runList(ids);
  show(title, status, list);
  if (!report.mlflow) return;
  if (sandboxed) {
    const own = location.href.match(/^blob:(https?:\/\/[^/]+)/)?.[1] ?? report.mlflow.address;
    const advice = "This preview cannot open links. Copy this address into a new tab:";
    status.append(element("p", {}, advice), toCopy(inMlflow(own, ids), 3));
    return;
  }
  const { address } = report.mlflow;
  status.append(element("p", {}, `Looking for MLflow at ${address}…`));
  if (await servesTheRuns(address)) {
    const words = ids.length === 1 ? "Open it in MLflow" : `Open all ${ids.length} in MLflow`;
    const link = element("a", { href: inMlflow(address, ids), target: "_blank" }, words);
    status.replaceChildren(element("p", {}, element("strong", {}, link)));
    list.replaceWith(runList(ids, address));
  } else {
    const advice = ["To open these in MLflow, start ", element("code", {}, "aeroexp ui")];
    advice.push(" in the project that made this report.");
    status.replaceChildren(element("p", {}, ...advice), addressForm(ids));
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const runs = target.closest("a[data-runs]");
  const file = sandboxed && target.closest("a[data-file]");
  const section = sandboxed && target.closest("a[href^='#']");
  if (runs || file || section) event.preventDefault();
  if (runs) showRuns(runs.dataset.runs.split(" "));
  else if (file) showFile(file);
  else if (section) document.querySelector(section.hash).scrollIntoView();
  else if (target.matches(".output img, .enlarge")) showFigure(target.closest(".output").querySelector("img"));
  else if (target.matches("dialog, dialog header button")) dialog.close();
});

for (const button of document.querySelectorAll(".enlarge")) button.hidden = false;

// The index lies beside the report's own folder, and nowhere that the page is sent to.
const home = [`/reports/${report.name}/index.html`, `/reports/${report.name}/`];
if (report.mlflow && home.some((end) => decodeURI(location.pathname).endsWith(end))) {
  Object.assign(document.getElementById("index"), { href: "../index.html", hidden: false });
}
