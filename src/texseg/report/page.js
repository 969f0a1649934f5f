"use strict";
const one = (selector) => document.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

one("#fade")?.addEventListener("input", (event) => {
  document.body.style.setProperty("--opacity", event.target.value);
});

one("#copy")?.addEventListener("click", async (event) => {
  getSelection().selectAllChildren(one("#command"));
  await navigator.clipboard.writeText(one("#command").textContent);
  event.target.textContent = "Copied";
});

// Each group of choices shows the tab of the pressed button, and hides its others.
for (const group of all(".choices")) {
  const buttons = all("button", group);
  for (const pressed of buttons) {
    pressed.addEventListener("click", () => {
      for (const button of buttons) {
        button.setAttribute("aria-pressed", button === pressed);
        for (const tab of all(`[data-tab="${button.value}"]`)) tab.hidden = button !== pressed;
      }
    });
  }
}

for (const panel of all(".panel")) {
  panel.addEventListener("click", () => {
    const dialog = document.createElement("dialog");
    dialog.append(panel.parentElement.cloneNode(true));
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    panel.closest("section").append(dialog);
    dialog.showModal();
  });
}
