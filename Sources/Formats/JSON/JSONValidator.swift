import Primitives

/// Walks JSON once, without recursion and without allocating.
///
/// Input that is merely cut short always fails with `endsEarly`, so a stream can read more and retry.
struct JSONValidator {
  private let bytes: RawText
  private(set) var offset: Int = 0
  private var depth: Int = 0
  private let maximumDepth: Int
  /// One bit for each open container, set for an object.
  private var containers: SIMD8<UInt64> = SIMD8()
  private var isInObject: Bool = false

  /// A document may come in an object that wraps it, and which does not count towards its depth.
  init(_ bytes: UnsafeRawBufferPointer, isWrapped: Bool = false) {
    self.init(bytes, wrappingLevels: isWrapped ? 1 : 0)
  }

  init(_ bytes: UnsafeRawBufferPointer, wrappingLevels: UInt8) {
    self.bytes = RawText(bytes)
    maximumDepth = JSON.maximumDepth + Int(wrappingLevels)
  }

  mutating func document() throws(JSONFault) {
    offset = bytes.skippingSpace(from: offset)
    guard offset < bytes.count else { throw JSONFault(cause: .empty, offset: offset) }
    try value()
    offset = bytes.skippingSpace(from: offset)
    guard offset == bytes.count else { throw fault(.trailingText) }
  }

  /// Passes over one value and stops right after it.
  mutating func value() throws(JSONFault) {
    while true {
      switch peekAfterSpace() {
      case 0x22: try string()
      case 0x7B:
        try open(isObject: true)
        if peekAfterSpace() != 0x7D {
          try name()
          continue
        }
      case 0x5B:
        try open(isObject: false)
        if peekAfterSpace() != 0x5D { continue }
      case 0x74: try literal("true")
      case 0x66: try literal("false")
      case 0x6E: try literal("null")
      default: try number()
      }
      guard try reachNextValue() else { return }
    }
  }

  /// Closes the containers that end here. False once the outermost has ended.
  @inline(__always)
  private mutating func reachNextValue() throws(JSONFault) -> Bool {
    while depth > 0 {
      let byte = peekAfterSpace()
      if byte == 0x2C {
        offset &+= 1
        if isInObject { try name() }
        return true
      }
      guard byte == (isInObject ? 0x7D : 0x5D) else {
        throw fault(isInObject ? .commaOrBraceExpected : .commaOrBracketExpected)
      }
      offset &+= 1
      depth &-= 1
      isInObject = containers[depth &>> 6] & (1 &<< UInt64(truncatingIfNeeded: depth)) != 0
    }
    return false
  }

  @inline(__always)
  private mutating func open(isObject: Bool) throws(JSONFault) {
    guard depth < maximumDepth else { throw fault(.depth) }
    let bit: UInt64 = 1 &<< UInt64(truncatingIfNeeded: depth)
    if isInObject { containers[depth &>> 6] |= bit } else { containers[depth &>> 6] &= ~bit }
    isInObject = isObject
    depth &+= 1
    offset &+= 1
  }

  @inline(__always)
  private mutating func name() throws(JSONFault) {
    guard peekAfterSpace() == 0x22 else { throw fault(.nameExpected) }
    try string()
    guard peekAfterSpace() == 0x3A else { throw fault(.colonExpected) }
    offset &+= 1
  }

  @inline(__always)
  private mutating func string() throws(JSONFault) {
    offset &+= 1
    while true {
      offset = bytes.skippingPlainASCII(from: offset)
      let byte = bytes[offset]
      if byte == 0x22 { break }
      if byte == 0x5C {
        try escape()
      } else if byte >= 0x80 {
        try nonASCII()
      } else {
        throw fault(.controlCharacter)
      }
    }
    offset &+= 1
  }

  private mutating func nonASCII() throws(JSONFault) {
    while bytes[offset] >= 0x80 {
      let length = bytes.scalarLength(at: offset)
      guard length > 0 else { throw JSONFault(cause: length < 0 ? .endsEarly : .encoding, offset: offset) }
      offset &+= length
    }
  }

  private mutating func escape() throws(JSONFault) {
    offset &+= 1
    switch bytes[offset] {
    case 0x22, 0x5C, 0x2F, 0x62, 0x66, 0x6E, 0x72, 0x74: break
    case 0x75:
      for _ in 0..<4 {
        offset &+= 1
        guard bytes[offset].hexDigitValue != nil else { throw fault(.escape) }
      }
    default: throw fault(.escape)
    }
    offset &+= 1
  }

  private mutating func literal(_ word: StaticString) throws(JSONFault) {
    for index in 0..<word.utf8CodeUnitCount {
      guard bytes[offset &+ index] == word.utf8Start[index] else {
        throw JSONFault(cause: offset + index < bytes.count ? .valueExpected : .endsEarly, offset: offset)
      }
    }
    offset &+= word.utf8CodeUnitCount
  }

  @inline(__always)
  private mutating func number() throws(JSONFault) {
    guard bytes[offset] == 0x2D || isAtDigit else { throw fault(.valueExpected) }
    if bytes[offset] == 0x2D { offset &+= 1 }
    if bytes[offset] == 0x30 {
      offset &+= 1
      if isAtDigit { throw fault(.number) }
    } else {
      try digits()
    }
    if bytes[offset] == 0x2E {
      offset &+= 1
      try digits()
    }
    if bytes[offset] | 0x20 == 0x65 {
      offset &+= 1
      if bytes[offset] == 0x2B || bytes[offset] == 0x2D { offset &+= 1 }
      try digits()
    }
  }

  @inline(__always)
  private mutating func digits() throws(JSONFault) {
    guard isAtDigit else { throw fault(.number) }
    while isAtDigit { offset &+= 1 }
  }

  private var isAtDigit: Bool { bytes[offset] &- 0x30 < 10 }

  @inline(__always)
  private mutating func peekAfterSpace() -> UInt8 {
    offset = bytes.skippingSpace(from: offset)
    return bytes[offset]
  }

  private func fault(_ cause: JSONFault.Cause) -> JSONFault {
    JSONFault(cause: offset < bytes.count ? cause : .endsEarly, offset: offset)
  }
}
