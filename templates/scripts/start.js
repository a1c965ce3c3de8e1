(async () => {
  setUpTables();
  const resultText = await unpack("fairstab-results");
  const result = JSON.parse(resultText);
  byId("download-json")?.addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([resultText], { type: "application/json" }));
    make("a", { href, download: "results.json" }).click();
  });
  for (const control of document.querySelectorAll(".control")) control.hidden = false;
  if (byId("what-if")) setUpWhatIf(result);
  document.head.append(make("script", { textContent: await unpack("fairstab-plotly") }));
  await setUpCharts();
  if (byId("explorer")) await setUpExplorer(result);
  document.documentElement.dataset.ready = "true";
})();
