// Connects the parts, and draws the first face.

const HEARTBEAT_MILLISECONDS = 3000;

const session = new Session(show);
const [stage, sliders, gallery, photo, files] = [Stage, Sliders, Gallery, PhotoCard, Files].map((Part) => new Part(session));
let builtFor = null;

function show(frame, model, description) {
  if (model !== builtFor) {
    offer([model]);
    builtFor = find("#model").value = model;
    stage.build(description);
    sliders.build(model, description);
    gallery.build(model, description);
    photo.build(description);
    files.build(sliders.controls);
    find("#credits").textContent = description.credits;
    find("#editor").inert = false;
  }
  for (const part of [stage, sliders, gallery]) part.show(frame);
  find("#undo").disabled = !session.past.length;
  find("#redo").disabled = !session.future.length;
  find("#canonical").hidden = !frame.canonical;
  if (frame.canonical) find("#canonical").src = frame.canonical;
  const percent = Math.round(100 * frame.plausibility);
  find("#plausibility").value = frame.plausibility;
  find("#plausibility-text").textContent = percent
    ? `This shape is more usual than ${percent}% of the real ones.`
    : "This shape is stranger than all of the real ones.";
}

function offer(models) {
  const names = new Set([...[...find("#model").options].map(({ value }) => value), ...models]);
  setOptions(find("#model"), [...names].map((name) => [name, name]));
}

async function openModel(model) {
  session.open({ model, edit: (await session.describe(model)).gallery[0].edit });
}

find("#editor").inert = true;
find("#model").onchange = reporting(({ target }) => openModel(target.value));
document.addEventListener("gagan-open", reporting(({ detail }) => openModel(detail)));
find("#undo").onclick = () => session.undo();
find("#redo").onclick = () => session.redo();
find("#reset").onclick = () => session.act({ kind: "reset" });
find("#show-canonical").onchange = ({ target }) => {
  session.canonical = target.checked;
  session.redraw();
};
document.addEventListener("keydown", (event) => {
  if (currentTab() !== "editor") return;
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || event.target.type === "number") return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) session.redo();
  else session.undo();
});

reporting(async () => {
  const { models } = await ask("catalogue");
  offer(models);
  await openModel(models[0]);
  while (element.isConnected) {
    await pause(HEARTBEAT_MILLISECONDS);
    await ask("catalogue");
  }
})();
