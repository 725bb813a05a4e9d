// Connects the Train tab's parts, and keeps them up to date while the tab shows.

const WATCH_MILLISECONDS = 1500;

async function begin() {
  const choices = await ask("choices").catch((refusal) => {
    Object.assign(find("#turned-off"), { hidden: false, textContent: refusal.message });
  });
  if (!choices) return;
  find("#setup").hidden = false;
  find("#device").textContent = `Device: ${choices.device}`;
  find("#runs-folder").textContent = `Runs are kept in ${choices.folder}, and go on if you close the app.`;
  const view = new RunView((models) => form.offer(models));
  const form = new PlanForm(choices, (name) => view.choose(name));
  const refresh = reporting(() => currentTab() === "train" && !document.hidden && view.refresh());
  addEventListener("hashchange", refresh);
  for (; element.isConnected; await pause(WATCH_MILLISECONDS)) await refresh();
}

begin();
