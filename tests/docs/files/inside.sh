nlpcli corpora cat python-docs > shakespeare.txt
head -n 100 shakespeare.txt | tee hamlet.txt > book.txt
echo "name = 'a' + \"b\"" > script.py
nlpcli train book.txt -o bard.safetensors --hidden 64
nlpcli train book.txt -o rnn.safetensors --hidden 8 --model rnn
cp bard.safetensors lstm.safetensors
