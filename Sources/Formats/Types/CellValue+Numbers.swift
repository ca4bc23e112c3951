import Primitives

/// Numbers as people write them. Digits are moved and never computed, so none is lost.
extension CellValue {
  private typealias Text = ArraySlice<UInt8>

  private static let point: UInt8 = 0x2E
  private static let comma: UInt8 = 0x2C
  /// Most programs keep no more digits of a number than this.
  private static let exactDigits: Int = 15

  /// A number or an identifier; nil for anything else.
  static func number(_ text: ArraySlice<UInt8>) -> CellValue? {
    var (body, isNegative) = unsigned(text)
    var exponent = 0
    if let mark = body.firstIndex(of: 0x65) {
      var rest = body[(mark + 1)...]
      body = body[..<mark]
      let sign = rest.skip("-") ? -1 : rest.skip("+") ? 1 : 0
      // With neither a sign nor a decimal mark, 12E3 is more likely a code.
      guard rest.count <= 3, let size = rest.smallNumber, sign != 0 || !body.allSatisfy(\.isDigit) else {
        return nil
      }
      exponent = sign < 0 ? -size : size
    }
    let parts = [point, comma].map { split(body, atDecimalMark: $0) }
    guard let (whole, fraction) = parts[0] ?? parts[1] else { return nil }
    let isPhoneNumber = text.first == 0x2B && fraction.isEmpty && whole.count >= 7
    if isPhoneNumber || (whole.count > 1 && whole[0] == 0x30)
      || (fraction.isEmpty && whole.count > exactDigits)
    {
      return .identifier
    }
    let spellings = parts.map { parts in
      parts.map { (isNegative ? [0x2D] : []) + spelling($0.whole, $0.fraction, exponent: exponent) }
    }
    return .number(Readings(first: spellings[0], second: spellings[1]))
  }

  /// Whether searches take the cell for a number as it stands. It allocates nothing.
  static func isStandardNumber(_ cell: Bytes) -> Bool {
    cell.withUnsafeBytes { bytes in
      let text = RawText(bytes)
      var offset = 0
      func skipDigits(afterSign: Bool) -> Bool {
        if afterSign && (text[offset] == 0x2D || text[offset] == 0x2B) { offset += 1 }
        let start = offset
        while text[offset].isDigit { offset += 1 }
        return offset > start
      }
      guard skipDigits(afterSign: true) else { return false }
      if text[offset] == point {
        offset += 1
        guard skipDigits(afterSign: false) else { return false }
      }
      if text[offset] | 0x20 == 0x65 {
        offset += 1
        guard skipDigits(afterSign: true) else { return false }
      }
      return offset == text.count
    }
  }

  private static func unsigned(_ text: Text) -> (body: Text, isNegative: Bool) {
    var body = text
    var isNegative = true
    if body.first == 0x28 && body.last == 0x29 {
      body = body.dropFirst().dropLast()
    } else if body.last == 0x2D {
      body = body.dropLast()
    } else if !body.skip("-") {
      _ = body.skip("+")
      isNegative = false
    }
    _ = body.skip(" ")
    return (body.last == 0x20 ? body.dropLast() : body, isNegative)
  }

  private static func split(_ body: Text, atDecimalMark mark: UInt8) -> (whole: Bytes, fraction: Bytes)? {
    guard let position = body.firstIndex(of: mark) else { return ungrouped(body).map { ($0, []) } }
    let fraction = body[(position + 1)...]
    guard !fraction.isEmpty, fraction.allSatisfy(\.isDigit) else { return nil }
    return (position == body.startIndex ? [0x30] : ungrouped(body[..<position])).map { ($0, Bytes(fraction)) }
  }

  /// The digits of a whole number, which may be in groups of three, or in Indian groups as in 12,34,567.
  private static func ungrouped(_ whole: Text) -> Bytes? {
    guard let separator = whole.first(where: { !$0.isDigit }) else {
      return whole.isEmpty ? nil : Bytes(whole)
    }
    guard [point, comma, 0x20, 0x27].contains(separator), whole.first != 0x30 else { return nil }
    let groups = whole.split(separator: separator, omittingEmptySubsequences: false)
    let middle = groups.dropFirst().dropLast()
    let isIndian = separator == comma && groups[0].count <= 2 && middle.allSatisfy { $0.count == 2 }
    guard (1...3).contains(groups[0].count), groups.last?.count == 3,
      isIndian || middle.allSatisfy({ $0.count == 3 }), groups.joined().allSatisfy(\.isDigit)
    else { return nil }
    return Bytes(groups.joined())
  }

  /// As JSON. A small exponent is worked in, so that 5.23E+01 gives the same record as 52.3.
  private static func spelling(_ whole: Bytes, _ fraction: Bytes, exponent: Int) -> Bytes {
    let position = whole.count + exponent
    guard exponent != 0, (-exactDigits...exactDigits).contains(position) else {
      let power = exponent == 0 ? [] : Bytes("e\(exponent)".utf8)
      return whole + (fraction.isEmpty ? [] : [point] + fraction) + power
    }
    var digits = Bytes(repeating: 0x30, count: max(0, -position)) + whole + fraction
    digits += Bytes(repeating: 0x30, count: max(0, position - digits.count))
    let before = digits.prefix(max(0, position)).drop { $0 == 0x30 }
    return spelling(before.isEmpty ? [0x30] : Bytes(before), Bytes(digits[max(0, position)...]), exponent: 0)
  }
}
