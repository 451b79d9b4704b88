// An invented Redback-style pipeline for Node.js 18 or later: a task line in, an answer line out.
import { createInterface } from "node:readline";

async function get(url, query) {
  const response = await fetch(`${url}?${new URLSearchParams(query)}`);
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function research({ record, field, web }) {
  const label = new RegExp(`^${field.name.replaceAll("_", " ")}: (.+)$`, "im");
  const { results } = await get(web.search, { q: record.name });
  const found = [];
  for (const { url } of results.filter((hit) => hit.title === record.name)) {
    const line = (await get(web.fetch, { url }))?.text.match(label);
    if (line) found.push({ value: line[1], url, quote: line[0] });
  }
  const trusted = found.filter((each) => !each.url.includes("airsoft")).sort((a, b) => a.url.localeCompare(b.url));
  if (!trusted.length) return found.length ? { status: "refused", reason: "replicas only" } : { status: "not_found" };
  if (trusted.some((each) => each.value !== trusted[0].value)) {
    return { status: "doubt", reason: "the sources disagree", ...trusted[0] };
  }
  return { status: "written", ...trusted[0] };
}

for await (const line of createInterface({ input: process.stdin })) {
  const task = JSON.parse(line);
  console.log(JSON.stringify({ case: task.case, ...(await research(task)) }));
}
