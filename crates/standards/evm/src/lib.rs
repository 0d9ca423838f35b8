//! The operator's wallet. It signs one kind of message, EIP-3009's transfer, and does no I/O.

pub mod chain;

use k256::ecdsa::SigningKey;
use sha3::{Digest, Keccak256};
use toolbooth_terms::x402::{Payment, Seller};

const DOMAIN_TYPE: &str = "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)";
const TRANSFER_TYPE: &str = "TransferWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)";
/// Ethereum adds it to a signature's recovery id.
const RECOVERY_OFFSET: u8 = 27;

type Word = [u8; 32];

fn keccak(bytes: impl AsRef<[u8]>) -> Word {
    Keccak256::digest(bytes).into()
}

/// With zeros before it.
fn word(bytes: &[u8]) -> Word {
    let mut word = [0; 32];
    word.iter_mut().rev().zip(bytes.iter().rev()).for_each(|(slot, byte)| *slot = *byte);
    word
}

fn number_word(number: u64) -> Word {
    word(&number.to_be_bytes())
}

fn hex_word(text: &str) -> Option<Word> {
    hex::decode(text.strip_prefix("0x")?).ok().map(|bytes| word(&bytes))
}

fn hex_text(bytes: impl AsRef<[u8]>) -> String {
    format!("0x{}", hex::encode(bytes))
}

pub struct Signer {
    key: SigningKey,
    address: String,
}

impl Signer {
    /// From 32 bytes in hexadecimal, with or without `0x`.
    pub fn new(private_key: &str) -> Option<Self> {
        let bytes: Word = hex::decode(private_key.trim_start_matches("0x")).ok()?.try_into().ok()?;
        let key = SigningKey::from_slice(&bytes).ok()?;
        let public = key.verifying_key().to_sec1_point(false);
        let address = hex_text(keccak(public.as_bytes().get(1..)?).last_chunk::<20>()?);
        Some(Self { key, address })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// `None` if the payment was stored for another wallet.
    pub fn sign(&self, payment: &Payment, seller: &Seller) -> Option<String> {
        if payment.payer() != self.address {
            return None;
        }
        let (name, version) = payment.domain();
        let domain = [
            keccak(DOMAIN_TYPE),
            keccak(name),
            keccak(version),
            number_word(seller.chain_id),
            hex_word(&seller.asset)?,
        ];
        let transfer = [
            keccak(TRANSFER_TYPE),
            hex_word(&self.address)?,
            hex_word(&seller.pay_to)?,
            number_word(payment.units()),
            number_word(0),
            number_word(payment.valid_before()),
            hex_word(payment.nonce())?,
        ];
        let message = keccak([&[0x19, 0x01][..], &keccak(domain.concat()), &keccak(transfer.concat())].concat());
        let (signature, recovery) = self.key.sign_prehash_recoverable(&message);
        Some(hex_text([&signature.to_bytes()[..], &[recovery.to_byte().saturating_add(RECOVERY_OFFSET)]].concat()))
    }
}
