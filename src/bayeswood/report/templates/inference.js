// Exact answers from NETWORK. `evidence` has an entry for each node, null if it was not seen.

// For each cell of a table over `scope`, its place in a table over `part`. The last node runs fastest.
function placesIn(scope, part) {
  const size = (node) => NETWORK.states[node].length;
  let places = new Int32Array(1);
  for (const node of scope) {
    const at = part.indexOf(node), n = size(node);
    const stride = at < 0 ? 0 : part.slice(at + 1).reduce((cells, each) => cells * size(each), 1);
    const longer = new Int32Array(places.length * n);
    for (let cell = 0; cell < longer.length; cell++) {
      longer[cell] = places[Math.floor(cell / n)] + (cell % n) * stride;
    }
    places = longer;
  }
  return places;
}

// Logarithms, as in the library, so that no amount of evidence underflows.
function logSums(table, places, length) {
  const tops = new Float64Array(length).fill(-Infinity), sums = new Float64Array(length);
  table.forEach((x, cell) => (tops[places[cell]] = Math.max(tops[places[cell]], x)));
  table.forEach((x, cell) => x > -Infinity && (sums[places[cell]] += Math.exp(x - tops[places[cell]])));
  return sums.map((sum, place) => Math.log(sum) + tops[place]);
}

function multiply(table, places, by) {
  for (let cell = 0; cell < table.length; cell++) table[cell] += by[places[cell]];
}

// The cliques come in order of elimination, each ending with the node that it sums out.
function junctionTree() {
  const turn = new Map(NETWORK.cliques.map((scope, place) => [scope.at(-1), place]));
  const first = (nodes) => Math.min(...nodes.map((node) => turn.get(node)));
  const cliques = NETWORK.cliques.map((scope) => {
    const rest = scope.slice(0, -1), toRest = placesIn(scope, rest), above = first(rest);
    const fromAbove = rest.length ? placesIn(NETWORK.cliques[above], rest) : null;
    const toNode = placesIn(scope, scope.slice(-1)), prior = new Float64Array(toRest.length);
    return { node: scope.at(-1), above, toRest, toNode, fromAbove, prior };
  });
  NETWORK.families.forEach((family, node) => {
    const places = placesIn(NETWORK.cliques[first(family)], family);
    multiply(cliques[first(family)].prior, places, NETWORK.tables[node].map(Math.log));
  });
  return cliques;
}

// Evidence is a likelihood for each state. Gives null if it is impossible.
function posteriors(cliques, evidence) {
  const beliefs = cliques.map(({ prior }) => prior.slice()), messages = [], answers = [];
  let logEvidence = 0;
  cliques.forEach(({ node, above, toRest, toNode, fromAbove }, place) => {
    if (evidence[node]) multiply(beliefs[place], toNode, evidence[node].map(Math.log));
    messages[place] = logSums(beliefs[place], toRest, toRest.at(-1) + 1);
    if (fromAbove) multiply(beliefs[above], fromAbove, messages[place]);
    else logEvidence += messages[place][0];
  });
  if (logEvidence === -Infinity) return null;
  for (let place = cliques.length - 1; place >= 0; place--) {
    const { node, above, toRest, toNode, fromAbove } = cliques[place], sent = messages[place];
    const whole = fromAbove ? logSums(beliefs[above], fromAbove, sent.length) : [0];
    multiply(beliefs[place], toRest, sent.map((x, at) => (x > -Infinity ? whole[at] - x : x)));
    answers[node] = logSums(beliefs[place], toNode, NETWORK.states[node].length).map(Math.exp);
  }
  return { answers, logEvidence };
}

// Evidence is a number. Each node's answer is its mean and standard deviation.
function conditioned(evidence) {
  let { means, covariance } = NETWORK;
  evidence.forEach((value, seen) => {
    const links = covariance[seen], gap = value - means[seen];
    if (value === null || !(links[seen] > 0)) return;
    means = means.map((mean, node) => mean + (links[node] / links[seen]) * gap);
    covariance = covariance.map((row, a) => row.map((x, b) => x - (links[a] / links[seen]) * links[b]));
  });
  const moments = (mean, node) => [mean, Math.sqrt(Math.max(covariance[node][node], 0))];
  return { answers: means.map((mean, node) => (evidence[node] === null ? moments(mean, node) : [evidence[node], 0])) };
}
