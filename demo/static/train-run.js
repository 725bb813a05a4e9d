// The list of runs, and all about the chosen one.

const ALIVE = ["preparing", "training", "stopping"];

const phaseBadge = (phase) => ({ className: `phase ${phase}`, textContent: phase });
const minutes = (seconds) => `${(seconds / 60).toFixed(1)} min`;

function curve(name, points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const share = (values, value) => (value - Math.min(...values)) / (Math.max(...values) - Math.min(...values) || 1);
  const line = makeSvg("polyline", { points: points.map(([x, y]) => `${share(xs, x)},${1 - share(ys, y)}`).join(" ") });
  const plot = makeSvg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img", "aria-label": `${name} loss` });
  plot.append(line);
  const range = `${ys[0].toPrecision(3)} → ${ys.at(-1).toPrecision(3)}`;
  return make("figure", {}, make("figcaption", {}, name, make("span", { className: "note" }, range)), plot);
}

class RunView {
  #wanted = { name: "", step: null, shown: "" };
  #run = null;
  #listed = "";

  constructor(onmodels) {
    this.onmodels = onmodels;
    const then = (call) => reporting(async () => {
      await call();
      await this.refresh();
    });
    find("#stop").onclick = then(() => ask("stop", { name: this.#run.name }));
    find("#resume").onclick = then(() => {
      const value = (field) => (find(field).hidden ? null : find(`${field} input`).valueAsNumber || null);
      return ask("resume", { name: this.#run.name, more_minutes: value("#more"), batch: value("#batch") });
    });
    find("#checkpoint").onchange = then(() => (this.#wanted.step = find("#checkpoint").value ? Number(find("#checkpoint").value) : null));
    find("#open-run").onclick = reporting(async () => {
      const { model } = await ask("open", { name: this.#run.name, step: this.#run.checkpoint });
      document.dispatchEvent(new CustomEvent("gagan-open", { detail: model }));
      showTab("editor");
    });
  }

  choose(name) {
    this.#wanted = { name, step: null, shown: "" };
    return this.refresh();
  }

  async refresh() {
    const wanted = this.#wanted;
    const { runs, models, run } = await ask("watch", wanted);
    if (wanted !== this.#wanted) return;
    this.onmodels(models);
    this.#list(runs, run?.name);
    find("#run").hidden = !run;
    find("#no-runs").hidden = Boolean(run);
    if (!run) return;
    Object.assign(wanted, { name: run.name, shown: run.shown ?? "" });
    this.#run = run;
    this.#showStatus(run);
    this.#showResults(run);
  }

  #list(runs, chosen) {
    const listed = JSON.stringify([chosen, runs.map(({ name, phase }) => [name, phase])]);
    if (listed === this.#listed) return; // Rebuilding would take the focus away.
    this.#listed = listed;
    find("#runs").replaceChildren(...runs.map(({ name, phase }) =>
      make("button", { ariaCurrent: name === chosen, onclick: reporting(() => this.choose(name)) },
        make("span", {}, name), make("span", phaseBadge(phase)))));
  }

  #showStatus({ name, phase, message, share, left, step, seconds, resumable, batch, credits }) {
    const alive = ALIVE.includes(phase);
    const facts = alive ? [message, step && `step ${step}`, left && `${left} left`] : [step && `${step} steps in ${minutes(seconds)}`];
    find("#run-name").textContent = name;
    Object.assign(find("#phase"), phaseBadge(phase));
    find("#activity").textContent = facts.filter(Boolean).join(" · ");
    find("progress").value = share;
    find("#failure").textContent = phase === "failed" ? message : "";
    find("#run-credits").textContent = credits ?? "";
    find("#stop").hidden = !alive;
    find("#stop").disabled = phase === "stopping";
    find("#resume").hidden = alive || !resumable;
    find("#more").hidden = phase !== "finished";
    find("#batch").hidden = !(phase === "failed" && resumable && message.includes("memory"));
    find("#batch input").placeholder = batch ?? "";
  }

  #showResults({ checkpoints, curves, report, samples, preview }) {
    setOptions(find("#checkpoint"), [["", "Latest"], ...checkpoints.map((step) => [String(step), `Step ${step}`])]);
    find("#checkpoint").value = checkpoints.includes(this.#wanted.step) ? this.#wanted.step : "";
    find("#samples-card").hidden = !checkpoints.length;
    if (samples) find("#samples").src = samples;
    const lines = Object.entries(curves).filter(([, points]) => points.length > 1);
    find("#curves-card").hidden = !lines.length;
    find("#curves").replaceChildren(...lines.map((entry) => curve(...entry)));
    find("#data-card").hidden = !report;
    find("#report").textContent = report ?? "";
    if (preview !== undefined) find("#preview").hidden = !preview;
    if (preview) find("#preview").src = preview;
  }
}
