// The number in a text if its decimal mark is a point, and if it is a comma; NaN where it cannot be.
function readings(text) {
  const tidy = text.trim().replaceAll("−", "-").replace(/\s/g, " ");
  return [[".", ","], [",", "."]].map(([mark, group]) => {
    const whole = `[1-9]\\d{0,2}([${group}' ])\\d{3}(?:\\1\\d{3})*|\\d+`;
    const number = `^[+-]?(?:(?:${whole})(?:[${mark}]\\d*)?|[${mark}]\\d+)(?:[eE][+-]?\\d+)?$`;
    const plain = tidy.replace(new RegExp(`[${group}' ]`, "g"), "").replace(",", ".");
    return new RegExp(number).test(tidy) && Number.isFinite(Number(plain)) ? Number(plain) : NaN;
  });
}
