// @ts-check
// The address holds the view and every filter, as in #access?level=admin, so that Back, a reload and a link restore them.

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

const controls = /** @type {Control[]} */ ([...document.querySelectorAll("input, select")]);
const links = [...document.querySelectorAll("nav a")].filter((link) => link instanceof HTMLAnchorElement);

/** @param {Control} control */
const isCheckbox = (control) => control.type === "checkbox";

/**
 * Returns a control's value, which is empty while the control is as the page began.
 * @param {Control} control
 */
function settingOf(control) {
  if (!(control instanceof HTMLInputElement && isCheckbox(control))) return control.value;
  if (control.checked === control.defaultChecked) return "";
  return control.checked ? "on" : "off";
}

/**
 * @param {Control} control
 * @param {string} setting
 */
function applySetting(control, setting) {
  if (control instanceof HTMLSelectElement) {
    // The address may come from another report, and name a cluster that this one lacks.
    control.selectedIndex = Math.max(0, [...control.options].findIndex((option) => option.value === setting));
  } else if (isCheckbox(control)) {
    control.checked = setting ? setting === "on" : control.defaultChecked;
  } else {
    control.value = setting;
  }
}

function currentView() {
  const [hash] = location.hash.split("?");
  return (links.find((link) => link.hash === hash) ?? links[0]).hash.slice(1);
}

/**
 * Returns the address of a view with the filters as they are.
 * @param {string} view
 */
function addressOf(view) {
  const query = new URLSearchParams(controls.map((control) => [control.id, settingOf(control)]).filter(([, setting]) => setting));
  return query.size ? `#${view}?${query}` : `#${view}`;
}

function readAddress() {
  const query = new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
  for (const control of controls) applySetting(control, query.get(control.id) ?? "");
}
