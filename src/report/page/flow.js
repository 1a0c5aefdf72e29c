// Basic blocks, from objdump's text for x86, AArch64, Arm, RISC-V and PowerPC.

/** @typedef {{first: number, end: number, count: number, successors: number[]}} Block */

const CONDITION = "(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)";
const PREFIXES = /^((rep\w*|lock|bnd|notrack|cs|ds|data16)\s+)+/;
const JUMP = /^(jmp[lqw]?|b(\.[nw])?|j)$/;
const BRANCH = new RegExp(
  `^(j(?!al|r$)[a-z]+|loop\\w*|bc?\\.?${CONDITION}[uz]?(\\.[nw]|[+-])?|[ct]bn?z|bdn?z[+-]?)$`,
);
const EXIT = /^((i|e)?ret\w*|ud2|hlt|brk|udf|bra?[ab]?z?|bx|jr|tail|bctr)$/;

/**
 * Whether an instruction ends its block, may go on to the next, and where else it may go.
 * @param {string} text
 * @returns {{ends: boolean, continues: boolean, target?: string}}
 */
function flowOf(text) {
  const [, mnemonic, operands] = /^([^\s,]*)(.*)$/s.exec(text.replace(PREFIXES, "")) ?? [];
  const jumps = JUMP.test(mnemonic);
  if (jumps || BRANCH.test(mnemonic)) {
    // What follows "#" or "//" is a remark, which for a jump through memory has an address too.
    const target = /[\s,](?:0x)?([0-9a-f]+)\s*$/.exec(operands.split(/<|\s#\s|\/\//)[0])?.[1];
    return {ends: true, continues: !jumps, target: target?.replace(/^0+(?=.)/, "")};
  }
  // AArch64's blr has a register and calls; PowerPC's has none and returns.
  const exits =
    EXIT.test(mnemonic) ||
    (mnemonic === "blr" && !operands.trim()) ||
    (/^(pop|ldm\w*)(\.w)?$/.test(mnemonic) && /\bpc\b/.test(operands));
  return {ends: exits, continues: !exits};
}

/**
 * @param {Detail[]} code
 * @param {number} side
 * @returns {{blocks: Block[], targets: (number | undefined)[]}} and the row that each row goes to
 */
function findBlocks(code, side) {
  const rowAt = new Map(code.map((row, i) => [row.label, i]));
  const flows = code.map((row) => flowOf(row.name));
  const targets = flows.map((flow) => rowAt.get(flow.target ?? ""));
  const leaders = new Set(targets);
  /** @type {Block[]} */
  const blocks = [];
  const blockOf = code.map((row, i) => {
    if (!i || leaders.has(i) || flows[i - 1].ends)
      blocks.push({first: i, end: i, count: 0, successors: []});
    const block = blocks[blocks.length - 1];
    block.end++;
    block.count += row.counts[side] ?? 0;
    return blocks.length - 1;
  });
  for (const block of blocks) {
    const next = flows[block.end - 1].continues && block.end < code.length ? block.end : undefined;
    for (const row of new Set([next, targets[block.end - 1]]))
      if (row !== undefined) block.successors.push(blockOf[row]);
  }
  return {blocks, targets};
}
