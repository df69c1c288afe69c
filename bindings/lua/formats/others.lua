-- Recognises files that are easily taken for raw elements, and would load as nonsense.
local options = require "bindings.sources.options"

local others = {}

local SAVE = "save its arrays with numpy.save or numpy.savez"
local UNPACK = "unpack it"

---A format is known by its extensions, or by how it begins. A beginning is listed only where raw
---numbers are most unlikely to have it.
---@class OtherFormat
---@field name string
---@field advice? string by default, SAVE
---@field extensions? string
---@field [integer] string patterns of its beginning

---@type OtherFormat[]
local FORMATS = {
  { name = "a gzip file", advice = UNPACK, extensions = "gz tgz", "^\x1f\x8b\8[\0-\31]" },
  { name = "a bzip2 file", advice = UNPACK, extensions = "bz2", "^BZh%d1AY&SY" },
  { name = "an xz file", advice = UNPACK, extensions = "xz", "^\xfd7zXZ\0" },
  { name = "a Zstandard file", advice = UNPACK, extensions = "zst", "^%(\xb5/\xfd" },
  { name = "an LZ4 file", advice = UNPACK, extensions = "lz4", '^\4"M\x18' },
  { name = "a 7-Zip archive", advice = UNPACK, extensions = "7z", "^7z\xbc\xaf'\x1c" },
  { name = "a tar archive", advice = UNPACK, extensions = "tar", "^" .. ("."):rep(257) .. "ustar" },
  { name = "a GGUF file", extensions = "gguf", "^GGUF" },
  { name = "a MAT file", "^MATLAB %d%.%d MAT%-file" },
  { name = "an HDF5 file", extensions = "h5 hdf5", "^\x89HDF\r\n" },
  { name = "a NetCDF file", extensions = "nc" },
  { name = "a Parquet file", extensions = "parquet", "^PAR1" },
  { name = "an Arrow file", extensions = "arrow feather", "^ARROW1" },
  { name = "a FITS file", "^SIMPLE  =" },
  { name = "an ONNX model", extensions = "onnx" },
  {
    name = "a Python pickle",
    extensions = "pkl pickle pt pth ckpt",
    "^\x80[\4\5]\x95....\0\0\0\0",
    "^\x80\2\x8a\nl\xfc\x9cF",
    "^\x80[\2\3]cnumpy",
  },
  { name = "a PNG image", extensions = "png", "^\x89PNG\r\n" },
  { name = "a JPEG image", extensions = "jpg jpeg", "^\xff\xd8\xff...[JE][Fx][Ii][Ff]" },
  { name = "a TIFF image", extensions = "tif tiff" },
  { name = "a WAV file", extensions = "wav", "^RIFF....WAVE" },
  {
    name = "a web page",
    advice = "download the data again",
    "^%s*<!DOCTYPE [Hh]",
    "^%s*<!doctype h",
    "^%s*<html",
  },
  { name = "a Matrix Market file", extensions = "mtx", "^%%%%MatrixMarket" },
  {
    name = "text",
    extensions = "csv tsv txt json",
    "^\xef\xbb\xbf" .. ("[ -~\t\r\n]"):rep(4),
    "^\xff\xfe" .. ("[ -~\t\r\n]\0"):rep(8),
  },
}

---What a checkout has in place of a large file that was not fetched.
---@type OtherFormat[]
local STAND_INS = {
  { name = "a Git LFS pointer", advice = "run 'git lfs pull'", "^version https://git%-lfs%." },
  { name = "a git-annex pointer", advice = "run 'git annex get'", "^/annex/objects/" },
}

---Raw elements may begin with anything, but do not go on as lines of printable characters.
local TEXT_BYTES = 4096

---@param formats OtherFormat[]
---@param head string
---@param extension? string
---@return string? what it is, and what to do about it
local function find(formats, head, extension)
  for _, format in ipairs(formats) do
    local is_it = options.set_of(format.extensions or "")[extension] ---@type any
    for _, pattern in ipairs(format) do
      is_it = is_it or head:find(pattern)
    end
    if is_it then return ("%s; %s"):format(format.name, format.advice or SAVE) end
  end
end

---@param head string
---@return string? what the file is, if it only stands in for the data
function others.stand_in(head)
  return find(STAND_INS, head)
end

---@param head string
---@param extension string? in lower case
---@return string? what the file is, if it is known to be no raw array
function others.format(head, extension)
  local start = head:sub(1, TEXT_BYTES)
  local is_text = #start >= 8 and start:find "^[ -~\t\r\n]*$" and start:find "%d[%s,;]"
  return find(FORMATS, start) or find(FORMATS, "", extension) or is_text and "text; " .. SAVE or nil
end

return others
