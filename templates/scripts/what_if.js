// Holds the stored estimates to other thresholds, and writes the criteria that would do the same.

const SIDES = ["min", "max"];
const tidy = (value) => Number(value.toPrecision(12));

// null for an empty box, and NaN for anything but one plain number.
function readLimit(box) {
  const text = box.value.trim().replace(/[\u2212\u2010-\u2013\uff0d]/g, "-");
  if (!text) return null;
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) && isFinite(text) ? Number(text) : NaN;
}

function readCriterion(row) {
  const boxes = SIDES.map((side) => row.querySelector(`[type=text][name=${side}]`));
  const [min, max] = boxes.map(readLimit);
  const counts = row.querySelector("[type=checkbox]").checked;
  const malformed = boxes.filter((box) => counts && Number.isNaN(readLimit(box)));
  for (const box of boxes) box.setAttribute("aria-invalid", malformed.includes(box));
  let fault = "";
  if (malformed.length) fault = `“${malformed[0].value}” is not a number. Write one like −0.05, with a point.`;
  else if (min === null && max === null) fault = "Give it a limit, or untick it.";
  else if (min !== null && max !== null && min > max) fault = "Its minimum is above its maximum.";
  return { ...row.dataset, min, max, counts, fault: counts && fault && `${row.dataset.id}: ${fault}` };
}

function criteriaBlock(criteria, selection) {
  const lines = criteria.map((criterion) => {
    if (!criterion.entry) return `  # ${criterion.id} goes by the best candidate, which no config can ask for.`;
    const limits = SIDES.filter((side) => criterion[side] !== null).map((side) => `${side}: ${criterion[side]}`);
    return `  - {${[criterion.entry, ...limits].join(", ")}}`;
  });
  // A config that lists criteria has another default objective than one that lists none.
  const objective = selection.criteria.some((each) => each.default) ? [`selection: {objective: ${selection.objective}}`] : [];
  return ["criteria:", ...lines, ...objective].join("\n");
}

function whatIfAnswer(result, criteria) {
  const { ranking, criteria: recorded } = result.selection;
  const kept = criteria.filter(({ counts }) => counts);
  const fault = kept.find((each) => each.fault)?.fault ?? (kept.length ? "" : "Keep at least one criterion.");
  if (fault) return { said: `No answer. ${fault}`, passing: [], block: "" };
  const unchanged = criteria.every((each, at) => each.counts && SIDES.every((side) => each[side] === recorded[at][side]));
  // Only a default is set aside for the deployed model. One that a config states holds for all.
  const aside = ranking.flatMap(({ candidate, assessments }) =>
    kept.filter(({ at }) => assessments[at].status === "set aside").map(({ id }) => ({ candidate, id })));
  const barred = new Set(result.candidates.filter((each) => each.constant || each.leaks.length).map(({ name }) => name));
  const meets = (assessments) => kept.every(({ at, min, max }) => {
    const { status, value_span: span } = assessments[at];
    if (status === "set aside") return unchanged;
    return span && span[0] >= (min ?? -Infinity) && span[1] <= (max ?? Infinity);
  });
  const passing = [], unconfirmed = [];
  for (const { candidate, assessments, confirmations } of ranking) {
    if (barred.has(candidate) || !meets(assessments)) continue;
    const missed = Object.keys(confirmations).filter((name) => !meets(confirmations[name]));
    if (missed.length) unconfirmed.push(`${candidate} (not on ${missed.join(" or ")})`);
    else passing.push(candidate);
  }
  let said = `${passing.length} of ${ranking.length} would meet these criteria by their estimates.`;
  if (unconfirmed.length) said += ` Not counted, for a further test set: ${unconfirmed.join(", ")}.`;
  if (aside.length && !unchanged) {
    said += ` ${aside[0].candidate} has no value for ${aside.map(({ id }) => id).join(" or ")}. Only a default is set aside for it: untick what should not count.`;
  }
  return { said, passing, block: aside.length && unchanged ? "" : criteriaBlock(kept, result.selection) };
}

function setUpWhatIf(result) {
  const panel = byId("what-if");
  const rows = [...panel.querySelectorAll(".threshold")];
  const update = () => {
    const { said, passing, block } = whatIfAnswer(result, rows.map(readCriterion));
    byId("what-if-count").textContent = said;
    byId("what-if-passing").replaceChildren(...passing.map((name) => make("li", {}, name)));
    byId("what-if-config").textContent = block;
    byId("what-if-config").parentNode.hidden = !block;
  };
  for (const row of rows) {
    for (const side of SIDES) {
      const [box, slider] = ["text", "range"].map((type) => row.querySelector(`[type=${type}][name=${side}]`));
      const follow = () => { if (slider && Number.isFinite(readLimit(box))) slider.value = readLimit(box); };
      if (slider) slider.oninput = () => { box.value = tidy(slider.valueAsNumber); };
      box.oninput = follow;
      box.onkeydown = (event) => {
        const way = { ArrowUp: 1, ArrowDown: -1 }[event.key];
        if (!way || !Number.isFinite(readLimit(box))) return;
        event.preventDefault();
        box.value = Number((readLimit(box) + way * row.dataset.step).toFixed(10));
        follow();
        update();
      };
    }
  }
  panel.oninput = update;
  byId("what-if-reset").onclick = () => {
    for (const input of panel.querySelectorAll("input")) Object.assign(input, { value: input.defaultValue, checked: input.defaultChecked });
    update();
  };
  update();
}
