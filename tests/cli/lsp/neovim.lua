-- Does what a user would in the file that it is given, and prints what they would see as JSON.

local function await(what, condition)
  assert(vim.wait(120000, condition, 20), 'gave up waiting for ' .. what)
end

vim.cmd.edit(vim.fn.fnameescape(arg[1]))
local buffer = vim.api.nvim_get_current_buf()
await('a diagnostic', function() return #vim.diagnostic.get(buffer) > 0 end)
local found = vim.diagnostic.get(buffer)[1]
local seen = {
  code = found.code,
  underlined = vim.api.nvim_buf_get_text(buffer, found.lnum, found.col, found.end_lnum, found.end_col, {})[1],
}

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.cmd.normal('K')
await('the hover window', function() return vim.b[buffer].lsp_floating_preview ~= nil end)
local page = vim.api.nvim_win_get_buf(vim.b[buffer].lsp_floating_preview)
seen.hover = table.concat(vim.api.nvim_buf_get_lines(page, 0, -1, true), '\n')

vim.lsp.buf.code_action({ apply = true })
await('the fix', function() return vim.bo[buffer].modified end)
vim.cmd.write()
await('the diagnostic to go', function() return #vim.diagnostic.get(buffer) == 0 end)

io.stdout:write(vim.json.encode(seen))
