nlpcli corpora cat python-docs > whole.txt
head -n 2000 whole.txt > corpus-shakespeare.txt
head -n 50 whole.txt > sonnets.txt
