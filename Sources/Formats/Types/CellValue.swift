import Primitives

/// What one cell could mean, taken alone. Which meaning holds is decided for its whole column.
enum CellValue: Equatable {
  case empty
  /// Such as `n/a` or `Low`: it stands where a value would, and so says nothing against its column.
  case placeholder
  case text
  /// Digits that a number would not keep, such as `007`.
  case identifier
  case number(Readings)
  case date(Readings)
  /// Such as `14/03/55`, whose century nobody can tell.
  case dateWithShortYear

  /// A value in standard spelling under each of two conventions; nil where one does not fit. They are the
  /// decimal point and the decimal comma, or day first and month first.
  struct Readings: Equatable {
    let first: Bytes?
    let second: Bytes?
  }

  private static let maximumLength: Int = 96
  private static let placeholders: Set<String> = [
    "na", "n/a", "n.a.", "nan", "null", "nil", "none", "nd", "missing", "unknown", "unk", "pending", "tbd",
    "low", "lo", "high", "hi", "inf", "-inf", "infinity", "-infinity", "-", "--", ".", "?",
  ]

  /// `isNumber` says that the cell is held as a number, so that a point in it is a decimal one.
  init(_ cell: Bytes, isNumber: Bool = false) {
    guard cell.count <= Self.maximumLength else {
      self = cell.isBlank ? .empty : .text
      return
    }
    let text = Self.simplified(cell)
    if text.isEmpty {
      self = .empty
    } else if text.contains(where: \.isDigit), let value = Self.number(text) ?? Self.date(text) {
      if isNumber, case .number(let readings) = value {
        self = .number(Readings(first: readings.first, second: readings.first))
      } else {
        self = value
      }
    } else {
      let isMark = text[0] == 0x23 || text[0] == 0x3C || text[0] == 0x3E  // As in #DIV/0!, <5 and >400.
      self =
        isMark || Self.placeholders.contains(String(decoding: text, as: UTF8.self)) ? .placeholder : .text
    }
  }

  /// In lower case, without the spaces around it, and with ASCII for each digit, dash and space.
  private static func simplified(_ cell: Bytes) -> ArraySlice<UInt8> {
    var text = Bytes()
    if cell.allSatisfy({ $0 < 0x80 }) {
      text = cell.map { $0.isLetter ? $0 | 0x20 : JSON.isSpace($0) ? 0x20 : $0 }
    } else {
      for scalar in String(decoding: cell, as: UTF8.self).lowercased().unicodeScalars {
        if let plain = plain(scalar) { text.append(codePoint: plain) }
      }
    }
    return Bytes(text[text.withUnsafeBytes(JSON.bareRange)])[...]
  }

  private static func plain(_ scalar: Unicode.Scalar) -> UInt32? {
    switch scalar.value {
    case 0xFF01...0xFF5E: return scalar.value - 0xFEE0  // The full-width forms of ASCII.
    case 0x2010...0x2015, 0x2212, 0xFE63: return 0x2D
    case 0x2019, 0x02BC: return 0x27
    case 0x200B, 0x200E, 0x200F, 0xFEFF: return nil  // Invisible marks, which come with copied text.
    default:
      let properties = scalar.properties
      if properties.numericType == .decimal, let digit = properties.numericValue {
        return 0x30 + UInt32(digit)
      }
      return properties.isWhitespace ? 0x20 : scalar.value
    }
  }
}

extension UInt8 {
  @inline(__always) var isDigit: Bool { self &- 0x30 < 10 }
  @inline(__always) var isLetter: Bool { (self | 0x20) &- 0x61 < 26 }
}

extension ArraySlice where Element == UInt8 {
  /// Removes the text from the start, if it is there.
  mutating func skip(_ text: String) -> Bool {
    guard starts(with: text.utf8) else { return false }
    removeFirst(text.utf8.count)
    return true
  }

  mutating func take(while isIncluded: (UInt8) -> Bool) -> ArraySlice<UInt8> {
    let taken = prefix(while: isIncluded)
    removeFirst(taken.count)
    return taken
  }

  /// Nil unless it is one to nine digits.
  var smallNumber: Int? {
    (1...9).contains(count) && allSatisfy(\.isDigit) ? reduce(0) { $0 * 10 + Int($1 - 0x30) } : nil
  }
}
