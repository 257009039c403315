// What is wrong with the text of each [name, SVG], as the browser sets it with no style sheet.
(figures) =>
  figures.flatMap(([name, source]) => {
    const parsed = new DOMParser().parseFromString(source, "image/svg+xml");
    if (parsed.querySelector("parsererror")) return [`${name} is not XML`];
    const svg = parsed.documentElement;
    document.body.replaceChildren(svg);
    const { width, height } = svg.viewBox.baseVal;
    const texts = [...svg.querySelectorAll("text")].map((text) => {
      const box = text.getBBox(), matrix = text.getCTM();
      const corners = [[0, 0], [1, 0], [1, 1], [0, 1]].map(([a, b]) =>
        new DOMPoint(box.x + a * box.width, box.y + b * box.height).matrixTransform(matrix),
      );
      const ys = corners.map(({ y }) => y);
      return { words: text.firstChild.data, corners, top: Math.min(...ys), bottom: Math.max(...ys) };
    });
    // Two rectangles are apart if their shadows on the direction of some side are.
    const isApart = (a, b) =>
      [a, b].some(({ corners }) =>
        [1, 3].some((k) => {
          const dx = corners[k].x - corners[0].x, dy = corners[k].y - corners[0].y;
          const [p, q] = [a, b].map((t) => t.corners.map(({ x, y }) => (x * dx + y * dy) / Math.hypot(dx, dy)));
          return Math.min(Math.max(...p), Math.max(...q)) - Math.max(Math.min(...p), Math.min(...q)) < 0.5;
        }),
      );
    const faults = [];
    texts.sort((a, b) => a.top - b.top);
    texts.forEach((text, k) => {
      if (text.corners.some(({ x, y }) => x < 0 || y < 0 || x > width || y > height)) {
        faults.push(`${name}: ${text.words} is cut off`);
      }
      for (let next = k + 1; texts[next]?.top < text.bottom; next++) {
        if (!isApart(text, texts[next])) faults.push(`${name}: ${text.words} is on ${texts[next].words}`);
      }
    });
    return faults;
  })
