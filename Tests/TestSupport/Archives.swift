import Foundation
import Primitives

/// Writes gzip files and zip archives, for tests of the readers.
package enum Archives {
  private typealias Compress =
    @convention(c) @Sendable (UnsafeMutableRawPointer, UnsafeMutablePointer<UInt>, UnsafeRawPointer, UInt) ->
    Int32
  private typealias Checksum = @convention(c) @Sendable (UInt, UnsafeRawPointer, UInt32) -> UInt

  private static let compress = unsafeBitCast(
    dlsym(dlopen("libz.so.1", RTLD_NOW), "compress"), to: Compress.self)
  private static let crc32 = unsafeBitCast(dlsym(dlopen("libz.so.1", RTLD_NOW), "crc32"), to: Checksum.self)

  /// One member.
  package static func gzip(_ content: Bytes) -> Bytes {
    [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3] + deflated(content)
      + fields((checksum(content), 4), (content.count, 4))
  }

  package static func zip(
    _ files: [(path: String, content: Bytes)], isCompressed: Bool = true, isZip64: Bool = false
  )
    -> Bytes
  {
    var (archive, list) = (Bytes(), Bytes())
    for (path, content) in files {
      let stored = isCompressed ? deflated(content) : content
      let start = fields((20, 2), (0, 2), (isCompressed ? 8 : 0, 2), (0, 4), (checksum(content), 4))
      let sizes = fields((stored.count, 4), (content.count, 4))
      let extra =
        isZip64 ? fields((1, 2), (24, 2), (content.count, 8), (stored.count, 8), (archive.count, 8)) : []
      list += [0x50, 0x4B, 1, 2, 20, 0] + start + (isZip64 ? fields((-1, 8)) : sizes)
      list += fields(
        (path.utf8.count, 2), (extra.count, 2), (0, 6), (0, 4), (isZip64 ? -1 : archive.count, 4))
      list += path.utf8 + extra
      archive += [0x50, 0x4B, 3, 4] + start + sizes
      archive += fields((path.utf8.count, 2), (0, 2)) + path.utf8 + stored
    }
    var end = Bytes()
    if isZip64 {
      end +=
        [0x50, 0x4B, 6, 6] + fields((44, 8), (45, 2), (45, 2), (0, 8), (files.count, 8), (files.count, 8))
      end += fields((list.count, 8), (archive.count, 8))
      end += [0x50, 0x4B, 6, 7] + fields((0, 4), (archive.count + list.count, 8), (1, 4))
    }
    end += [0x50, 0x4B, 5, 6] + fields((0, 4), (files.count, 2), (files.count, 2))
    end += fields((list.count, 4), (isZip64 ? -1 : archive.count, 4), (0, 2))
    return archive + list + end
  }

  private static func deflated(_ content: Bytes) -> Bytes {
    var output = Bytes(repeating: 0, count: content.count + content.count / 100 + 100)
    var length = UInt(output.count)
    _ = compress(&output, &length, content, UInt(content.count))
    // Less the header and the checksum of zlib's own framing.
    return Bytes(output[2..<Int(length) - 4])
  }

  private static func checksum(_ content: Bytes) -> Int { Int(crc32(0, content, UInt32(content.count))) }

  /// Each value in little-endian order, with its length.
  private static func fields(_ values: (Int, Int)...) -> Bytes {
    values.flatMap { value, length in (0..<length).map { UInt8(truncatingIfNeeded: value >> (8 * $0)) } }
  }
}

/// The parts of an `.xlsx` file, given as the XML that matters in each.
package struct TestWorkbook {
  /// Each with its attributes in the workbook's list, and its `<row>` elements.
  package var sheets: [(attributes: String, rows: String)]
  /// The content of each `<si>`.
  package var strings: [String] = []
  /// A built-in format's number, or a format code, for the styles from 1 on.
  package var formats: [String] = []
  /// Elements that go before the list of sheets.
  package var settings = ""
  /// Goes before each sheet's root element.
  package var prolog = ""

  package init(rows: String) { sheets = [(#"name="Sheet1""#, rows)] }

  /// A row of inline strings, except that a cell which starts with `<c` is taken as it is.
  package static func row(_ cells: String...) -> String {
    "<row>" + cells.map { $0.hasPrefix("<c") ? $0 : #"<c t="inlineStr"><is><t>\#($0)</t></is></c>"# }.joined()
      + "</row>"
  }

  package var bytes: Bytes { Archives.zip(parts) }

  package var parts: [(path: String, content: Bytes)] {
    func relationships(_ targets: [(kind: String, path: String)]) -> String {
      let list = targets.enumerated().map {
        #"<Relationship Id="r\#($0)" Type="x/\#($1.kind)" Target="\#($1.path)"/>"#
      }
      return "<Relationships>\(list.joined())</Relationships>"
    }
    let list = sheets.enumerated().map { #"<sheet \#($1.attributes) r:id="r\#($0)"/>"# }.joined()
    let codes = formats.enumerated().filter { Int($1) == nil || $1.hasPrefix("0") }
    let styles = formats.enumerated().map { index, format in
      #"<xf numFmtId="\#(codes.contains { $0.offset == index } ? String(164 + index) : format)"/>"#
    }
    let targets = sheets.indices.map { (kind: "worksheet", path: "sheets/\($0).xml") }
    var parts = sheets.enumerated().map {
      ("xl/sheets/\($0).xml", "\(prolog)<worksheet><sheetData>\($1.rows)</sheetData></worksheet>")
    }
    parts += [
      ("_rels/.rels", relationships([("officeDocument", "xl/workbook.xml")])),
      ("xl/workbook.xml", "<workbook>\(settings)<sheets>\(list)</sheets></workbook>"),
      (
        "xl/_rels/workbook.xml.rels",
        relationships(targets + [("sharedStrings", "/xl/Strings.xml"), ("styles", "../xl/styles.xml")])
      ),
      ("xl/strings.xml", "<sst>\(strings.map { "<si>\($0)</si>" }.joined())</sst>"),
      (
        "xl/styles.xml",
        "<styleSheet><numFmts>\(codes.map { "<numFmt numFmtId='\(164 + $0)' formatCode='\($1)'/>" }.joined())</numFmts>"
          + "<cellStyleXfs><xf numFmtId='14'/></cellStyleXfs><cellXfs><xf/>\(styles.joined())</cellXfs></styleSheet>"
      ),
    ]
    return parts.map { ($0, Bytes($1.utf8)) }
  }
}
