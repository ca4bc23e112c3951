import Primitives

/// Finds the header among the first rows of a table.
///
/// It is the first row that names every field of the key, which is what tells it from a title. If the key
/// needs no field, the shape of the rows has to tell.
struct HeaderSearch {
  static let sampleRows: Int = 100
  private static let maximumRowsAbove: Int = 50

  let rows: [[Bytes]]

  /// Completes "There is no …".
  static func wanted(for template: KeyTemplate?) -> String {
    let names = neededNames(for: template).compactMap(\.last)
    return "table whose header names \(names.isEmpty ? "its columns" : names.quotedList)"
  }

  static func goesByShape(_ template: KeyTemplate?) -> Bool { neededNames(for: template).isEmpty }

  func headerIndex(for template: KeyTemplate?) -> Int? {
    let candidates = rows.indices.prefix(Self.maximumRowsAbove + 1)
    let needed = Self.neededNames(for: template).map { $0.map(TableHeader.folded) }
    guard !needed.isEmpty else { return headerIndexByShape(among: candidates) }
    return candidates.first { index in
      let names = Set(rows[index].map { TableHeader.folded(TableHeader.name($0)) })
      return width(of: index) > 0 && needed.allSatisfy { $0.contains(where: names.contains) }
    }
  }

  func header(at index: Int, line: Int) -> TableHeader {
    TableHeader(
      names: rows[index].map(TableHeader.name), line: line, widthAbove: (0..<index).map(width).max() ?? 0,
      firstRowLooksLikeHeader: namesValuesBelow(index + 1))
  }

  func header(given names: [String]) -> TableHeader {
    let first = rows.first?.map { TableHeader.folded(TableHeader.name($0)) }
    return TableHeader(
      names: names.map { $0.trimmed() },
      firstRowLooksLikeHeader: first != names.map(TableHeader.folded) && namesValuesBelow(0))
  }

  /// For each field that must be a column, the names that it may have.
  private static func neededNames(for template: KeyTemplate?) -> [[String]] {
    template?.fields.filter { !$0.isGenerated }.map { $0.names.map(\.text) } ?? [["key"]]
  }

  private func headerIndexByShape(among candidates: Range<Int>) -> Int? {
    let filled = rows.indices.filter { width(of: $0) > 0 }
    let body = filled.suffix((filled.count + 1) / 2)
    let (usualCount, usualWidth) = (Self.mode(body.map { rows[$0].count }), Self.mode(body.map(width)))
    let namings = candidates.filter(looksLikeNames)
    func isTitle(_ index: Int) -> Bool {
      let own = width(of: index)
      if own == 0 || (own == 1 && usualWidth > 2) { return true }
      // A row of text below the header may be wider than it, so being a little narrower is not enough.
      return namings.contains { later in
        guard later > index, width(of: later) > own else { return false }
        return width(of: later) > own * 2 || !namings.contains(index)
          || (rows[index].count < usualCount && namesValuesBelow(later))
      }
    }
    return candidates.first { !isTitle($0) }.flatMap { looksLikeData($0) ? nil : $0 }
  }

  /// Whether it has a number or a date where the row below has the same. Years may name columns.
  private func looksLikeData(_ index: Int) -> Bool {
    let below = rows.indices.first { $0 > index && width(of: $0) > 0 }.map { rows[$0] } ?? rows[index]
    return zip(rows[index], below).contains { cell, next in
      let kind = Self.kind(of: cell)
      return kind != .other && kind == Self.kind(of: next) && !Self.isYear(cell)
    }
  }

  /// Whether the row has only words, one of them above a number or a date.
  private func namesValuesBelow(_ index: Int) -> Bool {
    index + 1 < rows.count && looksLikeNames(index)
      && zip(rows[index], rows[index + 1]).contains { CellValue($0) == .text && Self.kind(of: $1) != .other }
  }

  private func looksLikeNames(_ index: Int) -> Bool { rows[index].allSatisfy { Self.kind(of: $0) == .other } }

  private func width(of index: Int) -> Int { rows[index].count { !$0.isBlank } }

  private enum Kind {
    case number, date, other
  }

  private static func kind(of cell: Bytes) -> Kind {
    switch CellValue(cell) {
    case .number, .identifier: .number
    case .date, .dateWithShortYear: .date
    case .empty, .placeholder, .text: .other
    }
  }

  private static func isYear(_ cell: Bytes) -> Bool { (1900...2100).contains(cell[...].smallNumber ?? 0) }

  /// The commonest value, and the least of equally common ones.
  private static func mode(_ values: [Int]) -> Int {
    Dictionary(grouping: values) { $0 }.max { ($0.value.count, $1.key) < ($1.value.count, $0.key) }?.key ?? 0
  }
}
