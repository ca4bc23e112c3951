import Primitives
import TestSupport
import Testing

@Suite struct BcryptTests {
  struct Vector: Decodable {
    enum CodingKeys: String, CodingKey {
      case password = "password_hex"
      case hash
    }

    let password: String
    let hash: String
  }

  @Test(.enabled(if: Samples.areAvailable, "needs ../shared/samples"))
  func knownAnswersHoldUpTo72Bytes() throws {
    let vectors = try Samples.cases("bcrypt.json", as: Vector.self)
    #expect(vectors.count >= 40)
    for vector in vectors {
      let password = try #require(Bytes(hex: vector.password))
      // The published hashes of longer passwords ignore their ends, which is what must not happen here.
      let isPlain = password.count <= 72 && !password.contains(0)
      #expect(try Bcrypt.verify(Secret(bytes: password), against: vector.hash) == isPlain, "\(vector.hash)")
      #expect(try !Bcrypt.verify(Secret(bytes: [0x21] + password), against: vector.hash))
    }
  }

  /// The answers come from Python's hmac, base64 and crypt modules.
  @Test(arguments: [
    (String(repeating: "x", count: 72), "bzadhGtS2zEF.gu0yd0opP6cVzb.e0i"),
    (String(repeating: "x", count: 73), "diPWDa0LmBdd3V8IYadco5OtY7cStCC"),
    ("a\0b", "1esrCly2Qqr0McAuXNgjR3brYc9GUzS"),
  ])
  func longPasswordsArePrehashedUnderTheSalt(password: String, digest: String) throws {
    #expect(try Bcrypt.verify(Secret(password), against: "$2b$04$abcdefghijklmnopqrstuu" + digest))
  }

  @Test(arguments: [71, 72, 73, 512, 1000, 1024])
  func everyByteCounts(length: Int) throws {
    let start = String(repeating: "a", count: length - 1)
    let hash = try Bcrypt.hash(Secret(start + "b"), cost: 4)
    #expect(try Bcrypt.verify(Secret(start + "b"), against: hash))
    for other in [start, start + "c", start + "bb", start + "b\0"] {
      #expect(try !Bcrypt.verify(Secret(other), against: hash))
    }
  }

  @Test func eachHashHasItsOwnSalt() throws {
    #expect(try Bcrypt.hash(Secret("same"), cost: 4) != Bcrypt.hash(Secret("same"), cost: 4))
  }

  @Test func theDecoyIsCheckedLikeAHashAndMatchesNothing() throws {
    let decoy = try Bcrypt.decoy(cost: 5)
    #expect(decoy.hasPrefix("$2b$05$") && decoy.count == 60)
    #expect(try !Bcrypt.verify(Secret(""), against: decoy))
  }

  @Test(arguments: ["", "*0", "ab01FAX.bQRSU", "$1$abcdefgh$abcdefghijklmnopqrstuv", "$2b$04$" + "!"])
  func otherKindsOfHashAreRefused(hash: String) {
    #expect(failure { try Bcrypt.verify(Secret("password"), against: hash) }?.code == .systemFailure)
  }
}
