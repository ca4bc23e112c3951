import Formats

extension Term {
  /// Longer runs of zeros are written with an exponent.
  private static let mostZeros: Int64 = 20

  /// A number as 0.`digits` × 10^`exponent`. Nil for zero, and for any other term.
  var decimal: (isNegative: Bool, digits: Bytes, exponent: Int64)? {
    guard isNumber, content.count > 9 else { return nil }
    let isNegative = content[0] == 1
    let magnitude = isNegative ? content.dropFirst().dropLast().map { ~$0 } : Bytes(content.dropFirst())
    let exponent = magnitude.prefix(8).reduce(Int64(0)) { $0 << 8 | Int64($1) } ^ .min
    return (isNegative, Bytes(magnitude.dropFirst(8)), exponent)
  }

  /// A JSON value that has this term.
  var json: Bytes {
    switch tag {
    case .null, .several: return Bytes("null".utf8)
    case .bool: return Bytes(String(content == [1]).utf8)
    case .number, .numericText: return numberJSON
    case .text:
      var json = Bytes()
      content.withUnsafeBytes { json.append(jsonString: $0) }
      return json
    }
  }

  private var numberJSON: Bytes {
    func zeros(_ count: Int64) -> Bytes { Bytes(repeating: UInt8(ascii: "0"), count: Int(count)) }
    guard let (isNegative, digits, exponent) = decimal else { return zeros(1) }
    let (point, length) = ([UInt8(ascii: ".")], Int64(digits.count))
    var json = isNegative ? [UInt8(ascii: "-")] : []
    if exponent < -Self.mostZeros || exponent > length + Self.mostZeros {
      json += digits.prefix(1)
      if length > 1 { json += point + digits.dropFirst() }
      json += "e\(exponent - 1)".utf8
    } else if exponent <= 0 {
      json += zeros(1) + point + zeros(-exponent) + digits
    } else if exponent >= length {
      json += digits + zeros(exponent - length)
    } else {
      json += digits
      json.insert(contentsOf: point, at: json.count - Int(length - exponent))
    }
    return json
  }
}
