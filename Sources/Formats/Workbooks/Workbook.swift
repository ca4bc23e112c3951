import Primitives

/// What an `.xlsx` file (ECMA-376) says about its sheets, and what their cells refer to.
struct Workbook {
  struct Sheet {
    let name: String
    let path: String
    let isHidden: Bool
  }

  private struct Relationship {
    let id: String
    /// The last word of its type, which the strict and the transitional schemas share.
    let kind: Substring
    let path: String
  }

  let archive: ZipArchive
  private(set) var sheets: [Sheet] = []
  private(set) var dateSystem: DateSystem = .from1900
  /// Set by programs that write formulas without working them out.
  private(set) var asksForRecalculation: Bool = false
  private let parts: [Relationship]

  init(_ archive: ZipArchive) throws {
    self.archive = archive
    let main = try Self.relationships(of: "", in: archive).first { $0.kind == "officeDocument" }?.path
    guard let main, main.hasSuffix(".xml"), !main.hasPrefix("word/"), !main.hasPrefix("ppt/") else {
      throw Self.otherArchive(archive)
    }
    parts = try Self.relationships(of: main, in: archive)
    let byID = Dictionary(parts.map { ($0.id, $0) }) { first, _ in first }
    var (sheets, dateSystem, asksForRecalculation) = (sheets, dateSystem, asksForRecalculation)
    try archive.forEachElement(in: main) { element, attributes in
      switch element {
      case "workbookPr" where attributes.isTrue("date1904"): dateSystem = .from1904
      case "calcPr": asksForRecalculation = attributes.isTrue("fullCalcOnLoad")
      case "sheet":
        guard let part = attributes["id"].flatMap({ byID[$0] }) else {
          throw archive.damaged("a sheet is missing")
        }
        guard part.kind == "worksheet" else { return }
        let isHidden = attributes["state"].map { $0 != "visible" } ?? false
        sheets.append(Sheet(name: attributes["name"] ?? "", path: part.path, isHidden: isHidden))
      default: break
      }
    }
    (self.sheets, self.dateSystem, self.asksForRecalculation) = (sheets, dateSystem, asksForRecalculation)
  }

  /// Without a name, the first sheet that is not hidden.
  func sheet(named name: String?) throws -> Sheet {
    guard let first = sheets.first else { throw archive.damaged("it has no sheet of cells") }
    guard let name else { return sheets.first { !$0.isHidden } ?? first }
    let found = sheets.first { $0.name == name } ?? sheets.first { $0.name.lowercased() == name.lowercased() }
    guard let found else {
      throw StoreError(
        .invalidArgument, "\(archive.name) has no sheet \"\(name)\", only \(sheets.map(\.name).quotedList).",
        advice: .chooseSheet)
    }
    return found
  }

  func path(ofPart kind: Substring) -> String? { parts.first { $0.kind == kind }?.path }

  private static func relationships(of part: String, in archive: ZipArchive) throws -> [Relationship] {
    let steps = part.split(separator: "/")
    let folder = Array(steps.dropLast())
    let list = (folder + ["_rels", (steps.last ?? "") + ".rels"]).joined(separator: "/")
    guard archive.contains(list) else { return [] }
    var found: [Relationship] = []
    try archive.forEachElement(in: list) { element, attributes in
      guard element == "Relationship", let id = attributes["Id"], let target = attributes["Target"],
        let kind = attributes["Type"]?.split(separator: "/").last
      else { return }
      var path = target.hasPrefix("/") ? [] : folder
      for step in target.split(separator: "/") where step != "." {
        if step == ".." { path = path.dropLast() } else { path.append(step) }
      }
      found.append(Relationship(id: id, kind: kind, path: path.joined(separator: "/")))
    }
    return found
  }

  private static func otherArchive(_ archive: ZipArchive) -> StoreError {
    let saveAgain = "Save the sheet as .xlsx or CSV."
    let known: [(part: String, kind: String, hint: String)] = [
      ("xl/workbook.bin", "a binary Excel workbook (.xlsb)", saveAgain),
      ("META-INF/manifest.xml", "an OpenDocument file, such as .ods", saveAgain),
      ("Index/Document.iwa", "an Apple Numbers or Pages file", saveAgain),
      ("word/document.xml", "a Word document", "Copy its table to a spreadsheet."),
      ("ppt/presentation.xml", "a PowerPoint file", "Copy its table to a spreadsheet."),
    ]
    let match = known.first { archive.contains($0.part) }
    return StoreError(
      .unreadableText,
      "\(archive.name) is a zip archive\(match.map { " that holds \($0.kind)" } ?? ""), not an .xlsx workbook.",
      hint: match?.hint ?? "Import the files in it. unzip -p ARCHIVE FILE writes one to a pipe.")
  }
}

extension XMLAttributes {
  fileprivate func isTrue(_ name: String) -> Bool { self[name] == "1" || self[name] == "true" }
}

extension ZipArchive {
  /// Reads a part that describes the workbook, and whose elements are kept in memory.
  func forEachElement(
    in path: String, onEnd: @escaping (String) -> Void = { _ in },
    _ onStart: @escaping (String, XMLAttributes) throws -> Void
  ) throws {
    guard size(of: path) <= 32 << 20 else { throw tooLarge("has over 32 MiB of styles or other settings") }
    try XMLReader(path, in: self, handler: ElementVisitor(onStart: onStart, onEnd: onEnd)).readToEnd()
  }
}

private final class ElementVisitor: XMLHandler {
  private let onStart: (String, XMLAttributes) throws -> Void
  private let onEnd: (String) -> Void

  init(onStart: @escaping (String, XMLAttributes) throws -> Void, onEnd: @escaping (String) -> Void) {
    self.onStart = onStart
    self.onEnd = onEnd
  }

  func start(_ element: String, _ attributes: XMLAttributes) throws { try onStart(element, attributes) }
  func text(_: UnsafeRawBufferPointer) {}
  func end(_ element: String) { onEnd(element) }
}
